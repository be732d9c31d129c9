core_sources += files('abi.c', 'abi_v2.c', 'abi_v22.c', 'abi_v23.c', 'abi_v3.c')
core_sources += files('invocation.c', 'rdpmc.c', 'trace.c')
library_sources += files('extensions.c', 'fastpath.c', 'library.c', 'perfmon.c', 'process.c')
library_sources += files('reload.c')
