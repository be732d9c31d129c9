test(
  'wait hooks',
  executable(
    'test-waits',
    'test_waits.c',
    objects: [
      engine_hooks.extract_objects('chain.c', 'waits.c'),
      path_hooks.extract_objects('object.c'),
    ],
    include_directories: private_includes,
    dependencies: support_dep,
  ),
  protocol: 'tap',
  suite: 'linking',
)

# Behind libc only the GOT patch reaches the hooks; the lab runs that one on arm64.
hook_tests = static_library(
  'hook-tests',
  ['test_descriptors.c', 'test_paths.c'],
  dependencies: support_dep.partial_dependency(includes: true),
)
foreach order, links : {
  'ahead of libc': [],
  'behind libc': ['-Wl,--no-as-needed', '-lc'],
}
  test(
    'hooks ' + order,
    executable(
      'test-hooks-' + order.underscorify(),
      link_whole: hook_tests,
      # Meson would take a bare path for an outside library, which no rule builds.
      link_args: links + ['-Wl,' + libpfmcompat.full_path()],
      link_depends: libpfmcompat,
      build_rpath: '$ORIGIN/../../../libpfmcompat',
      dependencies: support_dep,
    ),
    protocol: 'tap',
    suite: links.length() > 0 ? ['linking', 'conformance'] : 'linking',
  )
endforeach

# These link programs of their own, which a sanitized or foreign library would not suit.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  foreach name : ['link_orders', 'packaging']
    test(
      name.replace('_', ' '),
      python,
      args: files('test_@0@.py'.format(name)),
      env: python_env + {'BUILD_ROOT': meson.project_build_root(), 'TEST_CC': ' '.join(cc.cmd_array())},
      depends: [libpfmcompat, libpfmcompat_archive, libpfm_dropin, libpfm_archive],
      protocol: 'tap',
      suite: 'linking',
      timeout: 300,
    )
  endforeach
endif
