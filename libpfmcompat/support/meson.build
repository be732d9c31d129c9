core_sources += files('log.c', 'own_fd.c', 'settings.c', 'sys.c', 'text.c')
