core_sources += files('linux.c', 'refusal.c', 'user_read.c')
