core_sources += files(
  'arm.c',
  'block.c',
  'collect.c',
  'deadline.c',
  'events.c',
  'group.c',
  'memory.c',
  'ring_budget.c',
  'snapshot.c',
  'sync.c',
  'target.c',
)
