core_sources += files('publish.c')
