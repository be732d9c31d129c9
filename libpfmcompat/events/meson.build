library_sources += files(
  'assign.c',
  'describe.c',
  'dispatch.c',
  'find.c',
  'models.c',
  'plan.c',
  'state.c',
)
