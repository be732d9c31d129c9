core_sources += files('invocation.c', 'trace.c', 'version2.c', 'version3.c')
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
