core_sources += files('linux.c', 'refusal.c', 'ring.c', 'user_read.c')
