support_sources = files(
  'cases.c',
  'contexts.c',
  'dice.c',
  'ideal.c',
  'leaks.c',
  'machine.c',
  'output.c',
  'runner.c',
  'scenes.c',
  'signals.c',
  'waiting.c',
  'worker.c',
  'workload.c',
)
support_includes = [include_directories('.'), public_includes]

# For programs that make the old system calls themselves, and for builds that have no cmocka.
raw_calls_source = files('raw_calls.c')
standin_includes = include_directories('standin')

# An archive, so that a program takes what it uses and may have a main of its own.
support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    support_sources,
    include_directories: support_includes,
    dependencies: cmocka_dep,
  ),
  include_directories: support_includes,
  dependencies: [cmocka_dep, threads_dep],
)

support_self_test = executable(
  'test-support-itself',
  'self_test.c',
  dependencies: support_dep,
)
test('support', support_self_test, protocol: 'tap', suite: 'unit', timeout: 120)

# For tests of command lines and their output, which import tap.py.
python = find_program('python3', native: true)
python_env = {'PYTHONPATH': meson.current_source_dir(), 'PYTHONDONTWRITEBYTECODE': '1'}
