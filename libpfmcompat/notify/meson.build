core_sources += files(
  'handler.c',
  'message.c',
  'signal.c',
  'user_fd.c',
)
