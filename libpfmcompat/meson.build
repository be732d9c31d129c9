public_includes = include_directories('include')
private_includes = include_directories('.', 'include')

# The engine and all below it, which the tools and unit tests link too.
core_sources = []
core_objects = []
# What only a program's own copy of the library has: the public calls.
library_sources = []
# Compiled without sanitizers, which interpose on the same functions.
hook_sources = []

subdir('support')
subdir('kernel')
subdir('pmu')
subdir('remote')
subdir('engine')
subdir('calls')
subdir('events')
subdir('hooks')

core = static_library(
  'pfmcompat-core',
  core_sources + core_objects,
  c_args: strict_args,
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core_dep = declare_dependency(
  link_with: core,
  include_directories: private_includes,
  dependencies: threads_dep,
)

libpfmcompat = shared_library(
  'pfmcompat',
  library_sources + hook_sources,
  c_args: strict_args,
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  link_whole: core,
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now'],
  dependencies: threads_dep,
  version: meson.project_version(),
  install: true,
)
pfmcompat_dep = declare_dependency(link_with: libpfmcompat, include_directories: public_includes)
