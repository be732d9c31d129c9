legacy_cases = files(
  'bad_input.c',
  'blocking.c',
  'descriptors.c',
  'life_cycle.c',
  'log.c',
  'monitor.c',
  'periods.c',
  'relaxed.c',
  'repeats.c',
  'version3.c',
)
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
