test(
  'scripted',
  executable(
    'test-scripted',
    [
      'hosts.c',
      'permissions.c',
      'precise.c',
      'reload.c',
      'ring.c',
      'sampling.c',
      'scheduling.c',
      'self_read.c',
      'stale_counts.c',
      'user_read.c',
    ],
    dependencies: [old_events_dep, scripted_dep],
  ),
  protocol: 'tap',
  suite: 'scripted',
  timeout: 120,
)
