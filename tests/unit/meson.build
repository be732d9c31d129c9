test(
  'events',
  executable('test-events', ['hosts.c', 'pmu_values.c'], dependencies: scripted_dep),
  protocol: 'tap',
  suite: 'unit',
  timeout: 120,
)
