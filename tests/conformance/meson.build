# These use the version 2 calls alone, so that they can be built for every frontend.
conformance_sources = files(
  'blocking.c',
  'buffer.c',
  'creation.c',
  'defects.c',
  'descriptor.c',
  'frontends.c',
  'intel.c',
  'lifetime.c',
  'loading.c',
  'model.c',
  'overflow.c',
  'property.c',
  'registers.c',
  'reports.c',
  'sets.c',
  'system_wide.c',
)
conformance_objects = static_library(
  'conformance',
  conformance_sources,
  dependencies: support_dep.partial_dependency(includes: true, compile_args: true),
)

conformance_kwargs = {'protocol': 'tap', 'suite': 'conformance', 'timeout': 600}
foreach frontend, library : {'relinked': pfmcompat_dep, 'dropin': dropin_dep}
  test(
    'conformance-' + frontend,
    executable(
      'conformance-' + frontend,
      link_whole: conformance_objects,
      dependencies: [support_dep, library],
    ),
    env: {'TEST_FRONTEND': frontend},
    kwargs: conformance_kwargs,
  )
endforeach
