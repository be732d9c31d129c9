test(
  'pfminfo',
  python,
  args: [files('test_pfminfo.py'), pfminfo],
  env: python_env,
  protocol: 'tap',
  suite: 'tools',
  timeout: 120,
)

test(
  'pfminfo-report',
  executable('test-pfminfo-report', 'report.c', dependencies: [scripted_dep, pfminfo_report_dep]),
  protocol: 'tap',
  suite: 'scripted',
  timeout: 120,
)

# The self-check on a real PMU driver. It exits with 1 if a count is wrong.
test('pfminfo-self-check', pfminfo, suite: 'hardware', is_parallel: false)

test(
  'pfminfo-check',
  python,
  args: [files('test_check.py'), pfminfo],
  env: python_env,
  protocol: 'tap',
  suite: 'hardware',
  is_parallel: false,
)
