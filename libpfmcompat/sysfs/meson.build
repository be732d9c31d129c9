# The directories of /sys/kernel/perfmon, for open.c.
add_languages('c', native: true)
write_skeleton = executable(
  'write-skeleton',
  ['write_skeleton.c', '../pmu/model.c', 'tree.c', bottom_sources],
  c_args: strict_args + ['-D_GNU_SOURCE'],
  include_directories: private_includes,
  override_options: ['b_sanitize=none'],
  native: true,
)
skeleton = custom_target(
  'sysfs-skeleton',
  output: 'sysfs',
  command: [write_skeleton, '@OUTPUT@'],
  install: true,
  install_dir: private_libdir,
)

skeleton_paths = configuration_data()
skeleton_paths.set_quoted('INSTALLED_SKELETON', get_option('prefix') / private_libdir / 'sysfs')
skeleton_paths.set_quoted('SKELETON_FROM_BINDIR', bindir_to_prefix / private_libdir / 'sysfs')
configure_file(output: 'skeleton_paths.h', configuration: skeleton_paths)

core_sources += [files('open.c', 'tree.c'), skeleton]
