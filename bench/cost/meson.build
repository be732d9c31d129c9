# The probes, which table.py runs in the lab.
probe_kwargs = {'c_args': strict_args, 'override_options': ['b_sanitize=none']}

executable('floor', 'probe.c', 'floor.c', kwargs: probe_kwargs)
executable('perf', 'probe.c', 'perf_record.c', kwargs: probe_kwargs)
executable('relinked', 'probe.c', 'perfmon.c', c_args: strict_args, dependencies: pfmcompat_dep)
executable('events', 'probe.c', 'events.c', c_args: strict_args, dependencies: dropin_dep)
foreach name, link_args : {'dynamic': [], 'static': ['-static']}
  executable(
    name,
    'probe.c',
    'perfmon.c',
    include_directories: public_includes,
    link_args: link_args,
    kwargs: probe_kwargs + {'c_args': strict_args + ['-DUNCHANGED']},
  )
endforeach

papi_dep = cc.find_library('papi', has_headers: 'papi.h', required: false)
if papi_dep.found()
  executable('papi', 'probe.c', 'papi.c', dependencies: papi_dep, kwargs: probe_kwargs)
endif
