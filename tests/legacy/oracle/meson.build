if host_machine.cpu_family() != 'x86_64'
  subdir_done()
endif

oracle_sources = files(
  'buffer.c',
  'children.c',
  'combinations.c',
  'counting.c',
  'creation.c',
  'descriptor.c',
  'edges.c',
  'lifetime.c',
  'loading.c',
  'main.c',
  'mapping.c',
  'overflow.c',
  'registers.c',
  'report.c',
  'sets.c',
  'states.c',
  'subjects.c',
  'switching.c',
  'sysfs.c',
  'vectors.c',
)
oracle_kwargs = {
  'include_directories': support_includes,
  'dependencies': threads_dep,
}
oracle_objects = static_library('transcript', oracle_sources, kwargs: oracle_kwargs)

# Frontend: the program, and what launches it.
oracle_frontends = {}
foreach frontend, library : {'relinked': pfmcompat_dep, 'dropin': dropin_dep}
  program = executable('transcript-' + frontend, 'calls.c', c_args: '-DLINKED',
                       link_with: oracle_objects, dependencies: [library, threads_dep])
  oracle_frontends += {frontend: [program]}
endforeach
program = executable('transcript-preload', 'calls.c', link_with: oracle_objects, kwargs: oracle_kwargs)
oracle_frontends += {'preload': [pfmrun, program]}
foreach form : ['static', 'i386']
  if form in form_kwargs
    program = executable('transcript-' + form, 'calls.c', oracle_sources,
                         kwargs: oracle_kwargs + form_kwargs[form])
    oracle_frontends += {form: [pfmrun, program]}
  endif
endforeach

foreach frontend, command : oracle_frontends
  test(
    'oracle-' + frontend,
    python,
    args: [files('compare.py'), frontend, command, '--'],
    depends: pfmrun_parts,
    env: python_env,
    protocol: 'tap',
    suite: ['oracle', 'nosan'],
    timeout: 300,
  )
endforeach
