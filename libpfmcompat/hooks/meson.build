# Sanitizers interpose on the same functions, and call some before they are ready themselves.
hook_kwargs = {
  'include_directories': private_includes,
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none'],
  'pic': true,
}

# pfmrun's stub links these too. They need nothing but hooks_open_backing and hooks_next.
path_hooks = static_library(
  'pfmcompat-path-hooks',
  ['object.c', 'paths.c'],
  c_args: strict_args,
  kwargs: hook_kwargs,
)
stub_hooks_dep = declare_dependency(link_whole: path_hooks, include_directories: private_includes)

engine_hooks = static_library(
  'pfmcompat-engine-hooks',
  ['chain.c', 'code.c', 'descriptors.c', 'install.c', 'rdpmc.c', 'process.c', 'sysfs_backing.c', 'tracer.c', 'waits.c'],
  c_args: strict_args,
  kwargs: hook_kwargs,
)
hook_libraries = [path_hooks, engine_hooks]
