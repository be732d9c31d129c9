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
endforeach

foreach name : ['frontends', 'launcher', 'pfmsuite']
  test(
    name,
    python,
    args: [files('test_@0@.py'.format(name)), meson.project_build_root()],
    depends: programs + pfmrun_parts + [pfmrun],
    env: python_env,
    protocol: 'tap',
    suite: name == 'pfmsuite' ? ['tools', 'nosan'] : ['tools'],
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
