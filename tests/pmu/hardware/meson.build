old_events_dep = declare_dependency(
  link_with: static_library(
    'old-events',
    'old_events.c',
    dependencies: support_dep,
  ),
  include_directories: '.',
  dependencies: support_dep,
)

# They run in the lab, and here if this machine has a PMU.
if host_machine.cpu_family() in ['x86_64', 'x86', 'aarch64']
  hardware_programs = {
    'hardware': [['counting.c', 'sampling.c'], pfmcompat_dep],
    'hardware-self-read': [['self_read.c'], inner_library_dep],
  }
  foreach name, parts : hardware_programs
    program = executable(
      'test-' + name,
      ['real_pmu.c'] + parts[0],
      include_directories: '../../../tools',
      dependencies: [old_events_dep, parts[1]],
    )
    test(name, program, protocol: 'tap', suite: 'hardware', is_parallel: false, timeout: 180)
  endforeach
endif
