test(
  'extensions',
  executable(
    'test-extensions',
    ['drain.c', 'follow.c', 'handler.c', 'mem_format.c', 'reset.c', 'samples.c', 'set_buffer.c'],
    ['last_error.c', 'periods.c', 'rights.c', 'stale_destination.c', 'system_calls.c'],
    'inherited.c',
    dependencies: [support_dep, pfmcompat_dep],
  ),
  protocol: 'tap',
  suite: 'extensions',
  timeout: 300,
)
