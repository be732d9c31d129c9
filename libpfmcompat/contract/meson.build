core_sources += files(
  'backlog.c',
  'buffer.c',
  'follow.c',
  'formats/default.c',
  'formats/formats.c',
  'formats/mem.c',
  'overflow.c',
  'period.c',
  'registers.c',
  'sets.c',
  'state.c',
  'table.c',
)
