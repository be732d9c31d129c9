test(
  'scripted',
  executable('test-scripted', ['user_read.c'], dependencies: scripted_dep),
  protocol: 'tap',
  suite: 'scripted',
  timeout: 120,
)
