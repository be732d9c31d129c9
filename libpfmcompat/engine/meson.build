core_sources += files(
  'fork.c',
  'identity.c',
  'ops.c',
  'ops_buffer.c',
  'ops_load.c',
  'ops_query.c',
  'ops_regs.c',
  'rights.c',
  'service.c',
  'teardown.c',
  'usage.c',
  'waiting.c',
)
