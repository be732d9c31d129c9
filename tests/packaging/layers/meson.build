layers = files('../../../scripts/layers')

test('layers', python, args: [layers, meson.project_build_root()], suite: ['unit', 'nosan'])
test(
  'layers-itself',
  python,
  args: [files('test_layers.py'), layers],
  env: python_env,
  protocol: 'tap',
  suite: ['unit', 'nosan'],
  timeout: 120,
)
