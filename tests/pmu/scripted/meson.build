# The whole library inside the test program, where `kernel` and the inner headers can be reached.
inner_library_dep = declare_dependency(
  link_whole: library_parts,
  include_directories: private_includes,
  dependencies: threads_dep,
)

scripted_dep = declare_dependency(
  link_with: static_library(
    'scripted-pmu',
    ['calls.c', 'machines.c', 'rdpmc.c', 'ring.c', 'rules.c', 'trap.c', 'work.c'],
    include_directories: private_includes,
    dependencies: support_dep,
  ),
  include_directories: '.',
  dependencies: [support_dep, inner_library_dep],
)
