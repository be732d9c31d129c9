plain = ['b_sanitize=none']
dl = cc.find_library('dl', required: false)

test(
  'pfmreport',
  python,
  args: [
    files('test_pfmreport.py'),
    pfmreport,
    executable('subject-pie', 'subject.c', pie: true, dependencies: dl, override_options: plain),
    executable(
      'subject-fixed',
      'subject.c',
      link_args: '-no-pie',
      dependencies: dl,
      override_options: plain,
    ),
    shared_module('subject', 'library.c', override_options: plain),
  ],
  env: python_env,
  protocol: 'tap',
  suite: 'tools',
  timeout: 120,
)
