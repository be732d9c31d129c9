core_sources += files('log.c', 'own_fd.c', 'packet.c', 'proc.c', 'settings.c', 'sys.c', 'text.c')
