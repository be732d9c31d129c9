old_events_dep = declare_dependency(
  link_with: static_library('old-events', 'old_events.c', 'dispatch.c', dependencies: support_dep),
  include_directories: '.',
  dependencies: support_dep,
)

# These run in the lab, and here if this machine has a PMU.
if host_machine.cpu_family() not in ['x86_64', 'x86', 'aarch64']
  subdir_done()
endif
hardware_kwargs = {'protocol': 'tap', 'is_parallel': false, 'timeout': 600}

library_programs = {
  'library': [['models.c', 'notifications.c', 'permissions.c', 'sums.c'], pfmcompat_dep],
  'self-read': [['self_read.c'], inner_library_dep],
}
foreach name, parts : library_programs
  program = executable('hardware-' + name, 'real_pmu.c', parts[0], dependencies: [old_events_dep, parts[1]])
  test('hardware-' + name, program, suite: 'hardware', kwargs: hardware_kwargs)
endforeach

test(
  'precise-mem',
  executable('precise-mem', 'real_pmu.c', 'precise.c', dependencies: [old_events_dep, pfmcompat_dep]),
  env: {'TEST_MEM_EXAMPLE': examples['mem'].full_path()},
  depends: examples['mem'],
  suite: 'precise',
  kwargs: hardware_kwargs,
)

if fuse_dep.found()
  test(
    'hardware-pfmfs',
    executable('hardware-pfmfs', 'real_pmu.c', 'pfmfs.c', dependencies: support_dep),
    env: {'TEST_PFMFS': pfmfs.full_path()},
    depends: pfmfs,
    suite: 'hardware',
    kwargs: hardware_kwargs,
  )
endif

# The other cases use the version 2 calls alone, so that they can be built for every frontend.
hardware_frontends = {
  'relinked': {'dependencies': [support_dep, pfmcompat_dep]},
  'dropin': {'dependencies': [support_dep, dropin_dep]},
  'preload': {'dependencies': support_dep, 'sources': raw_calls_source},
}
hardware_includes = include_directories('../../conformance')
foreach form : ['static', 'i386']
  if form in form_kwargs
    includes = support_includes + [standin_includes, hardware_includes]
    support = static_library('hardware-support-' + form, support_sources, raw_calls_source,
                             include_directories: includes, c_args: form_kwargs[form]['c_args'],
                             kwargs: plain)
    hardware_frontends += {
      form: form_kwargs[form] + {
        'dependencies': threads_dep, 'link_with': support, 'include_directories': includes,
      },
    }
  endif
endforeach

shared_sources = ['../../conformance/frontends.c', 'notifications.c', 'old_events.c', 'real_pmu.c']
suites = {'hardware': ['counting.c', 'periods.c', 'sampling.c', 'sharing.c'], 'hybrid': ['hybrid.c']}
if host_machine.cpu_family() != 'aarch64'
  suites += {'old-sampling': ['old_sampling.c']}
endif
foreach frontend, kwargs : hardware_frontends
  env = {'TEST_FRONTEND': frontend in form_kwargs ? 'seccomp' : frontend}
  launcher = []
  if frontend not in ['relinked', 'dropin']
    env += {'TEST_LAUNCHER': pfmrun.full_path()}
    launcher = pfmrun_parts + [pfmrun]
  endif
  foreach suite, sources : suites
    if suite != 'hybrid' or frontend in ['relinked', 'static']
      name = suite + '-' + frontend
      program = executable(name, shared_sources + sources,
                           kwargs: {'include_directories': hardware_includes} + kwargs)
      test(name, program, env: env, depends: launcher, suite: suite, kwargs: hardware_kwargs)
    endif
  endforeach
endforeach
