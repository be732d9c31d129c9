# The directories of /sys/kernel/perfmon, for open.c.
write_skeleton = executable(
  'write-skeleton',
  ['write_skeleton.c', 'tree.c'],
  include_directories: private_includes,
  link_with: native_models,
  kwargs: native_kwargs,
)
skeleton = custom_target(
  'sysfs-skeleton',
  output: 'sysfs',
  command: ['sh', '-c', 'rm -rf "$1" && "$0" "$1"', write_skeleton, '@OUTPUT@'],
  install: install_all,
  install_dir: private_libdir,
)

skeleton_paths = configuration_data()
skeleton_paths.set_quoted('INSTALLED_SKELETON', get_option('prefix') / private_libdir / 'sysfs')
skeleton_paths.set_quoted('SKELETON_FROM_BINDIR', bindir_to_prefix / private_libdir / 'sysfs')
configure_file(output: 'skeleton_paths.h', configuration: skeleton_paths)

core_sources += [files('open.c', 'tree.c'), skeleton]
