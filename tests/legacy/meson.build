# Whole programs in the old style. A case that states a rule belongs in ../conformance.
legacy_cases = files('monitor.c', 'version3.c')
test(
  'legacy',
  executable('test-legacy', legacy_cases, dependencies: [support_dep, pfmcompat_dep]),
  protocol: 'tap',
  suite: 'legacy',
  timeout: 600,
)

test(
  'headers',
  python,
  args: [files('headers.py'), meson.project_source_root() / 'libpfmcompat/include'],
  env: python_env,
  protocol: 'tap',
  suite: 'legacy',
  timeout: 120,
)
