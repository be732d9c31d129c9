core_sources += files('model.c')
