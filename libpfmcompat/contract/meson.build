core_sources += files(
  'buffer.c',
  'formats/mem.c',
  'overflow.c',
  'period.c',
  'registers.c',
  'sets.c',
  'table.c',
)
