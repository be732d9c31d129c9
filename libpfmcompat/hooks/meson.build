add_languages('c', native: true)
write_skeleton = executable(
  'write-skeleton',
  ['write_skeleton.c', '../pmu/model.c', '../pmu/sysfs_tree.c', support_sources],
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

# Sanitizers interpose on the same functions, and call some before they are ready themselves.
hook_kwargs = {
  'include_directories': private_includes,
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none'],
  'pic': true,
}

# What pfmrun's preloaded stub shares: it needs nothing but hooks_stand_in.
path_hooks = static_library(
  'pfmcompat-path-hooks',
  ['chain.c', 'direct.c', 'object.c', 'paths.c'],
  c_args: strict_args,
  kwargs: hook_kwargs,
)
stub_hooks_dep = declare_dependency(link_whole: path_hooks, include_directories: private_includes)

engine_hooks = static_library(
  'pfmcompat-engine-hooks',
  ['descriptors.c', 'install.c', 'stand_in.c', 'waits.c', skeleton],
  c_args: strict_args + [
    '-DINSTALLED_SKELETON="@0@"'.format(get_option('prefix') / private_libdir / 'sysfs'),
    '-DUNINSTALLED_SKELETON="@0@"'.format(skeleton.full_path()),
  ],
  kwargs: hook_kwargs,
)
hook_libraries = import('fs').exists('../calls/library.c') ? [path_hooks, engine_hooks] : []
