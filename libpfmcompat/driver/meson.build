core_sources += files(
  'arm.c',
  'block.c',
  'collect.c',
  'deadline.c',
  'group.c',
  'ring_budget.c',
  'snapshot.c',
  'target.c',
)
