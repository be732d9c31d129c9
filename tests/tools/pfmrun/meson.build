plain = {'override_options': ['b_sanitize=none']}
old_sources = ['old_program.c', 'old_libpfm.c', raw_calls_source]
old_kwargs = {'include_directories': support_includes, 'dependencies': threads_dep}
is_sanitized = get_option('b_sanitize') != 'none'

libpfm4_for_users = cc.find_library('pfm')
programs = [
  executable('old-relinked', 'old_program.c', include_directories: support_includes,
             dependencies: [pfmcompat_dep, threads_dep]),
  executable('old-inside', old_sources, kwargs: old_kwargs),
  executable('bystander', 'bystander.c'),
  executable('count-faults', 'count_faults.c', kwargs: plain),
  executable('target-dynamic', 'target.c', kwargs: plain),
  executable('starter', 'starter.c', kwargs: plain),
  executable('libpfm4-user', 'libpfm4_user.c', dependencies: libpfm4_for_users),
  # Linked by name and with no run path, so that only pfmrun can supply the library.
  executable('old-drop-in', 'old_program.c', kwargs: old_kwargs, link_depends: libpfm_dropin,
             link_args: ['-Wl,-L' + legacy_build_prefix / 'lib', '-Wl,-l:libpfm.so.3']),
]
if not is_sanitized and cc.links('int main(void) { return 0; }', args: '-fsanitize=address', name: 'ASan')
  programs += executable('bystander-asan', 'bystander.c', override_options: ['b_sanitize=address'])
endif

# Form: the flags that make it.
seccomp_forms = {}
if has_seccomp_frontend
  seccomp_forms += {'static': ['-static', '-no-pie'], 'static-pie': ['-static-pie']}
  if has_multilib
    seccomp_forms += {'i386': ['-m32'], 'i386-static': ['-m32', '-static', '-no-pie']}
  endif
  programs += executable('libpfm4-user-static', 'libpfm4_user.c', link_args: '-static', kwargs: plain,
                         dependencies: cc.find_library('pfm', static: true))
endif
form_kwargs = {}
foreach form, flags : seccomp_forms
  compile_flags = '-m32' in flags ? ['-m32'] : []
  form_kwargs += {
    form: plain + {'c_args': compile_flags, 'link_args': flags, 'pie': form == 'static-pie'},
  }
  programs += executable('old-' + form, old_sources, kwargs: old_kwargs + form_kwargs[form])
  programs += executable('bystander-' + form, 'bystander.c', kwargs: form_kwargs[form])
  programs += executable('target-' + form, 'target.c', kwargs: form_kwargs[form])
endforeach

# Hosts that load the old program as a plug-in by its bare name, or a libpfm.so of either version.
dl_dep = cc.find_library('dl', required: false)
programs += [
  shared_module('old-plug-in', old_sources, c_args: ['-Dmain=plug_in_main', '-Wno-missing-prototypes'],
                link_args: '-Wl,-Bsymbolic', kwargs: old_kwargs + plain),
  shared_module('early-plug-in', old_sources + ['plug_in_constructor.c'],
                c_args: ['-Dmain=plug_in_main', '-Wno-missing-prototypes'],
                link_args: '-Wl,-Bsymbolic', kwargs: old_kwargs + plain),
  executable('plug-in-host', 'plug_in_host.c', build_rpath: '$ORIGIN', dependencies: dl_dep, kwargs: plain),
]
foreach version, name : {'3': 'pfm_create_context', '4': 'pfm_get_os_event_encoding'}
  programs += executable('loads-libpfm' + version, 'plug_in_host.c', dependencies: dl_dep, kwargs: plain,
                         c_args: '-DLOOKS_UP="@0@"'.format(name))
endforeach

test(
  'x86-code',
  executable('x86-code', 'x86_code.c', dependencies: [support_dep, core_dep, pfmcompat_dep]),
  protocol: 'tap',
  suite: 'tools',
)

mpi_dep = dependency('mpi', language: 'c', required: false)
if mpi_dep.found() and not is_sanitized
  mpi_kwargs = {'include_directories': support_includes}
  programs += [
    executable('mpi-relinked', 'mpi_rank.c', dependencies: [mpi_dep.as_system(), pfmcompat_dep], kwargs: mpi_kwargs),
    executable('mpi-inside', 'mpi_rank.c', 'old_libpfm.c', raw_calls_source,
               dependencies: mpi_dep.as_system(), kwargs: mpi_kwargs),
  ]
endif

if is_x86_64
  rdpmc_sources = ['rdpmc_user.c', raw_calls_source]
  rdpmc_relinked = executable('rdpmc-relinked', 'rdpmc_user.c', include_directories: support_includes,
                              dependencies: pfmcompat_dep)
  test('rdpmc', rdpmc_relinked, args: 'compare', protocol: 'tap', suite: 'tools',
       env: {'PFMCOMPAT_MAP': '*=task-clock', 'PFMCOMPAT_PMU': 'amd64'})
  programs += [
    rdpmc_relinked,
    executable('rdpmc-archive', 'rdpmc_user.c', include_directories: support_includes,
               dependencies: [pfmcompat_static_dep, threads_dep]),
    executable('rdpmc-inside', rdpmc_sources, kwargs: old_kwargs),
  ]
  if not is_sanitized
    late_kwargs = {'sources': 'rdpmc_late.c', 'include_directories': support_includes}
    test(
      'rdpmc-late',
      python,
      args: [files('test_rdpmc.py'), meson.project_build_root()],
      depends: pfmrun_parts + [
        pfmrun,
        executable('rdpmc-late-relinked', dependencies: [pfmcompat_dep, dl_dep], kwargs: late_kwargs),
        executable('rdpmc-late-archive', dependencies: [pfmcompat_static_dep, threads_dep, dl_dep], kwargs: late_kwargs),
        executable('rdpmc-late-inside', raw_calls_source, dependencies: [threads_dep, dl_dep], kwargs: late_kwargs),
        shared_module('rdpmc-plug-in', 'rdpmc_late.c', c_args: '-DPLUG_IN'),
      ],
      env: python_env,
      protocol: 'tap',
      suite: 'tools',
    )
  endif
endif

# The generations of old_generation.c, in each form.
if has_seccomp_frontend
  foreach form, kwargs : form_kwargs + {'dynamic': plain + {'c_args': []}}
    if form in ['static', 'i386']
      programs += executable('rdpmc-' + form, rdpmc_sources, kwargs: old_kwargs + kwargs)
    endif
    generations = {'static-pie': [], 'i386': ['286'], 'i386-static': ['280', 'BY_UNAME']}.get(
      form,
      ['279', '280', '286', 'BY_UNAME', 'OLD_LAYOUTS', 'STANDALONE'],
    )
    foreach generation : generations
      programs += executable(
        'generation-@0@-@1@'.format(generation.to_lower(), form),
        'old_generation.c',
        kwargs: old_kwargs + kwargs + {'c_args': kwargs['c_args'] + ['-DGENERATION=' + generation]},
      )
    endforeach
  endforeach
endif

# Static programs that make their own system calls, and an i386 host for an early libpfm.
foreach form : ['static', 'i386-static']
  if form in form_kwargs
    kwargs = form_kwargs[form] + {'sources': 'bare_program.c', 'include_directories': support_includes,
                                  'override_options': ['b_sanitize=none', 'b_coverage=false', 'b_lto=false']}
    programs += [
      executable('own-calls-' + form, kwargs: kwargs),
      executable('own-numbers-' + form, kwargs: kwargs + {'c_args': kwargs['c_args'] + ['-DKNOWS_NUMBER']}),
      executable('no-libc-' + form, kwargs: kwargs + {
        'c_args': kwargs['c_args'] + ['-DHAS_NO_LIBC', '-fno-stack-protector'],
        'link_args': kwargs['link_args'] + ['-nostdlib'],
      }),
    ]
  endif
endforeach
if 'i386' in form_kwargs
  programs += executable('plug-in-host-i386', 'plug_in_host.c', link_args: ['-m32', '-ldl'], c_args: '-m32', kwargs: plain)
  foreach generation : ['286', 'BY_UNAME']
    programs += shared_module(
      'generation-@0@-i386'.format(generation.to_lower()),
      'old_generation.c',
      c_args: ['-m32', '-DGENERATION=' + generation, '-Dmain=plug_in_main', '-Wno-missing-prototypes'],
      link_args: '-m32',
      kwargs: old_kwargs + plain,
    )
  endforeach
endif

foreach name : ['frontends', 'generations', 'launcher', 'mpi', 'pfmsuite', 'targets']
  test(
    name,
    python,
    args: [files('test_@0@.py'.format(name)), meson.project_build_root()],
    depends: programs + pfmrun_parts + [pfmrun],
    env: python_env,
    protocol: 'tap',
    suite: name in ['mpi', 'pfmsuite', 'targets'] ? ['tools', 'nosan'] : ['tools'],
    timeout: 300,
  )
endforeach

# The conformance cases as a program with libpfm inside, and as a static and an i386 one.
conformance_frontends = {
  'preload': executable(
    'conformance-preload',
    raw_calls_source,
    link_whole: conformance_objects,
    dependencies: support_dep,
  ),
}
foreach form : ['static', 'i386']
  if form in form_kwargs
    conformance_frontends += {
      form: executable(
        'conformance-' + form,
        conformance_sources + support_sources + raw_calls_source,
        include_directories: support_includes + [standin_includes],
        dependencies: threads_dep,
        kwargs: form_kwargs[form],
      ),
    }
  endif
endforeach
foreach form, program : conformance_frontends
  test(
    'conformance-' + form,
    program,
    depends: pfmrun_parts + [pfmrun],
    env: {'TEST_FRONTEND': form == 'preload' ? form : 'seccomp', 'TEST_LAUNCHER': pfmrun.full_path()},
    kwargs: conformance_kwargs,
  )
endforeach
