core_sources += files(
  'handler.c',
  'harm.c',
  'message.c',
  'mute.c',
  'signal.c',
  'user_fd.c',
)
