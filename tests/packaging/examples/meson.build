example_targets = []
foreach name, target : examples
  example_targets += target
endforeach

test(
  'examples',
  python,
  args: [
    files('test_examples.py'),
    meson.project_build_root() / 'examples',
    executable('faulting', 'faulting.c', override_options: ['b_sanitize=none']),
    pfmreport,
  ],
  depends: example_targets,
  env: python_env + {'TEST_SANITIZERS': get_option('b_sanitize')},
  protocol: 'tap',
  suite: 'tools',
  timeout: 300,
)
