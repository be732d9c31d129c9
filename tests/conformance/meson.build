# These use the version 2 calls alone, so that they can be built for every frontend.
conformance_sources = files(
  'backlog.c',
  'bad_input.c',
  'blocked_target.c',
  'blocking.c',
  'buffer.c',
  'creation.c',
  'defects.c',
  'delays.c',
  'descriptor.c',
  'duplicates.c',
  'frontends.c',
  'handlers.c',
  'intel.c',
  'life_cycle.c',
  'lifetime.c',
  'loading.c',
  'log.c',
  'model.c',
  'overflow.c',
  'passing.c',
  'property.c',
  'registers.c',
  'relaxed.c',
  'repeats.c',
  'reports.c',
  'sets.c',
  'signalled.c',
  'stale_arguments.c',
  'system_wide.c',
  'turns.c',
  'unseen_block.c',
  'unseen_signal.c',
  'unseen_thread.c',
)
conformance_objects = static_library(
  'conformance',
  conformance_sources,
  dependencies: support_dep.partial_dependency(includes: true, compile_args: true),
)

conformance_kwargs = {'protocol': 'tap', 'suite': 'conformance', 'timeout': 600}
foreach frontend, library : {'relinked': pfmcompat_dep, 'dropin': dropin_dep}
  conformance_program = executable(
    'conformance-' + frontend,
    link_whole: conformance_objects,
    dependencies: [support_dep, library],
  )
  test(
    'conformance-' + frontend,
    conformance_program,
    env: {'TEST_FRONTEND': frontend},
    kwargs: conformance_kwargs,
  )
endforeach

test(
  'rules',
  python,
  args: [files('test_rules.py'), conformance_program],
  env: python_env,
  protocol: 'tap',
  suite: 'unit',
)
