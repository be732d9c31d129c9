if man_targets.length() > 0
  test(
    'man',
    python,
    args: [files('test_man.py'), man_targets],
    env: python_env,
    protocol: 'tap',
    suite: ['tools', 'nosan'],
    timeout: 120,
  )
endif
