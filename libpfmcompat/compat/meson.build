core_sources += files('breakpoints.c', 'maps.c')
