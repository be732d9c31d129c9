core_sources += files(
  'handler.c',
  'message.c',
  'mute.c',
  'signal.c',
  'user_fd.c',
)
