core_sources += files('lock.c', 'log.c', 'loop.c', 'once.c', 'own_fd.c', 'packet.c', 'proc.c', 'settings.c', 'slab.c', 'sys.c', 'text.c', 'x86.c')
