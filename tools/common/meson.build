json_dep = declare_dependency(
  link_with: static_library('json', 'json.c', c_args: strict_args, include_directories: '..'),
  include_directories: '..',
)
