library_sources += files(
  'assign.c',
  'describe.c',
  'dispatch.c',
  'find.c',
  'indices.c',
  'layouts.c',
  'model_calls.c',
  'model_input.c',
  'models.c',
  'plan.c',
  'state.c',
)
