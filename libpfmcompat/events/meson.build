library_sources += files(
  'assign.c',
  'describe.c',
  'dispatch.c',
  'find.c',
  'layout_23.c',
  'models.c',
  'plan.c',
  'sampling.c',
  'state.c',
)
