core_sources += files('breakpoints.c', 'files.c', 'maps.c', 'pfmon.c')
