# Whole programs in the old style. A case that states a rule belongs in ../conformance.
legacy_cases = files('generations.c', 'monitor.c', 'version3.c')
test(
  'legacy',
  executable('test-legacy', legacy_cases, dependencies: [support_dep, pfmcompat_dep]),
  protocol: 'tap',
  suite: 'legacy',
  timeout: 600,
)

test(
  'headers',
  python,
  args: [files('headers.py'), meson.project_source_root() / 'libpfmcompat/include'],
  env: python_env,
  protocol: 'tap',
  suite: 'legacy',
  timeout: 120,
)

foreach macro : ['PFMLIB_OLD_PFMV2', 'PFMLIB_VERSION_22']
  test(
    macro.to_lower(),
    executable(
      'test-' + macro.to_lower(),
      'old_layouts.c',
      c_args: '-D' + macro,
      dependencies: [support_dep, pfmcompat_dep],
    ),
    protocol: 'tap',
    suite: 'legacy',
  )
endforeach

# Only x86 has the debug registers that pfmon writes.
if host_machine.cpu_family() == 'x86_64'
  pfmon_forms = {
    'PIE': ['-fPIE', '-pie'],
    'FIXED': ['-no-pie'],
    'STATIC_PIE': ['-fPIE', '-static-pie'],
  }
  if is_x86_64 and has_multilib
    pfmon_forms += {'I386_PIE': ['-m32', '-fPIE', '-pie']}
  endif
  pfmon_targets = []
  pfmon_args = []
  foreach form, flags : pfmon_forms
    pfmon_targets += custom_target(
      input: 'pfmon_target.c',
      output: 'pfmon-target-' + form.to_lower(),
      command: [cc.cmd_array(), flags, '-Wl,-z,separate-code', '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
    pfmon_args += '-DTARGET_@0@="@1@"'.format(form, pfmon_targets[-1].full_path())
  endforeach
  foreach name, flags : {'pfmon': ['-DLOOKS_LIKE_PFMON'], 'tracer': []}
    test(
      name,
      executable(
        'test-' + name,
        'pfmon.c',
        c_args: pfmon_args + flags,
        dependencies: [support_dep, pfmcompat_dep],
      ),
      depends: pfmon_targets,
      protocol: 'tap',
      suite: 'legacy',
    )
  endforeach
endif
