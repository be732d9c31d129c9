fuse_dep = dependency('fuse3', version: '>=3.14', required: get_option('fuse'))
if not fuse_dep.found()
  subdir_done()
endif

pfmfs = executable(
  'pfmfs',
  'buffer.c',
  'commands.c',
  'context.c',
  'ctl.c',
  'daemon.c',
  'drain.c',
  'file.c',
  'fixed.c',
  'handover.c',
  'lines.c',
  'main.c',
  'messages.c',
  'mount.c',
  'register_commands.c',
  'registry.c',
  'report.c',
  'set_commands.c',
  'snapshot.c',
  'stream.c',
  'tree.c',
  'view.c',
  'watcher.c',
  'words.c',
  c_args: strict_args,
  dependencies: [core_dep, fuse_dep.as_system()],
  install: true,
)

configure_file(
  input: 'pfmfs.service.in',
  output: 'pfmfs.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/user',
)
