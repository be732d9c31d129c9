if not fuse_dep.found()
  subdir_done()
endif

# The same program as an old binary, which makes the system calls itself.
old_subject = {
  'sources': ['subject.c', raw_calls_source],
  'include_directories': support_includes,
  'link_with': static_library(
    'plain-support',
    support_sources,
    include_directories: support_includes + [standin_includes],
    override_options: ['b_sanitize=none'],
  ),
  'dependencies': threads_dep,
  'override_options': ['b_sanitize=none'],
}
tools = {
  'pfmfs': pfmfs,
  'pfmreport': pfmreport,
  'pfmrun': pfmrun,
  'subject': executable('pfmfs-subject', 'subject.c', dependencies: [support_dep, pfmcompat_dep]),
  'family': executable(
    'pfmfs-family',
    'family.c',
    dependencies: threads_dep,
    override_options: ['b_sanitize=none'],
  ),
  'old': executable('pfmfs-old', kwargs: old_subject),
}
if has_seccomp_frontend
  tools += {'static': executable('pfmfs-static', link_args: '-static', kwargs: old_subject)}
endif

tool_args = []
tool_targets = []
foreach name, tool : tools
  if not is_disabler(tool)
    tool_args += '@0@=@1@'.format(name, tool.full_path())
    tool_targets += tool
  endif
endforeach

foreach name : ['ctl', 'daemon', 'files', 'profiles', 'programs', 'sampling']
  test(
    'pfmfs-' + name,
    python,
    args: [files('test_@0@.py'.format(name)), tool_args],
    depends: tool_targets,
    env: python_env,
    protocol: 'tap',
    suite: 'pfmfs',
    timeout: 300,
  )
endforeach

test(
  'pfmfs-lines',
  executable(
    'test-pfmfs-lines',
    'sample_lines.c',
    objects: pfmfs.extract_objects('files/lines.c'),
    include_directories: '../../../fusefs',
    dependencies: [support_dep, core_dep, fuse_dep.as_system()],
  ),
  protocol: 'tap',
  suite: 'pfmfs',
)
