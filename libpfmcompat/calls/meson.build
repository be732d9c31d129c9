core_sources += files('invocation.c', 'trace.c', 'abi_v2.c', 'abi_v3.c')
library_sources += files(
  'extensions.c',
  'library.c',
  'perfmon.c',
  'plan.c',
  'pointers.c',
  'presented.c',
  'process.c',
  'fastpath.c',
)
