core_sources += files('announce.c', 'client.c', 'server.c')
