fuse_dep = dependency('fuse3', version: '>=3.14', required: get_option('fuse'))
# libdw reads the build ids of the files that a target has mapped.
pfmfs_deps = [fuse_dep.as_system()]
foreach name : ['libdw', 'libelf']
  part = dependency(name, required: get_option('fuse'))
  pfmfs_deps += part
  if not part.found()
    fuse_dep = part
  endif
endforeach
if not fuse_dep.found()
  subdir_done()
endif

pfmfs_sources = [
  'ctl/commands.c',
  'ctl/ctl.c',
  'ctl/registers.c',
  'ctl/sets.c',
  'ctl/words.c',
  'daemon.c',
  'files/buffer.c',
  'files/drain.c',
  'files/drained.c',
  'files/handle.c',
  'files/lines.c',
  'files/lookout.c',
  'files/messages.c',
  'files/mirror.c',
  'files/report.c',
  'files/snapshot.c',
  'files/stream.c',
  'fixed.c',
  'handover.c',
  'mount.c',
  'node.c',
  'perf/events.c',
  'perf/file.c',
  'perf/mappings.c',
  'perf/recording.c',
  'perf/records.c',
  'registry.c',
  'tree.c',
  'watcher.c',
]
pfmfs = executable(
  'pfmfs',
  ['main.c'] + pfmfs_sources,
  c_args: strict_args,
  dependencies: [core_dep, pfmfs_deps],
  install: install_all,
)

configure_file(
  input: 'pfmfs.service.in',
  output: 'pfmfs.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install: install_all,
  install_dir: 'lib/systemd/user',
)
