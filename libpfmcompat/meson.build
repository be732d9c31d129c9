public_includes = include_directories('include')
private_includes = include_directories('.', 'include')

# The engine and all below it, which the tools and unit tests link too.
core_sources = []
core_objects = []
# What only a program's own copy of the library has: the public calls.
library_sources = []

# Below the prefix: what only our own programs and old build systems look for.
private_libdir = get_option('libdir') / 'pfmcompat'
legacy_dir = private_libdir / 'legacy'

bindir_to_prefix = ''
foreach component : get_option('bindir').split('/')
  bindir_to_prefix += '../'
endforeach

subdir('support')
bottom_sources = core_sources
subdir('kernel')
subdir('pmu')
subdir('sysfs')
subdir('compat')
subdir('remote')
subdir('contract')
subdir('notify')
subdir('driver')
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

# On arm64 each atomic operation would be a call, which a read with no system call cannot afford.
atomics_args = host_machine.cpu_family() == 'aarch64' ? ['-mno-outline-atomics'] : []

library_calls = static_library(
  'pfmcompat-calls',
  library_sources + files('layouts.c'),
  c_args: strict_args + atomics_args,
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
library_parts = [library_calls, core] + hook_libraries

# A call passes through many small files, so the shared libraries are optimised as a whole.
whole_program = ['b_lto=true', 'optimization=3']
optimised_parts = static_library(
  'pfmcompat-optimised',
  core_sources + core_objects + library_sources,
  # The loops are over a few counters, for which vector code costs more than it saves.
  c_args: program_args + atomics_args + ['-fno-tree-vectorize'],
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  override_options: whole_program,
  pic: true,
)

version_script = custom_target(
  'version-script',
  input: 'libpfmcompat.map',
  output: 'exports.map',
  depend_files: 'hooks/table.h',
  command: [cc.cmd_array(), '-E', '-P', '-x', 'c', '@INPUT@', '-o', '@OUTPUT@'],
)
# Binding at load keeps the loader out of calls that a signal handler makes. Binding to ourselves
# keeps out libpfm4, which has four of our names.
shared_library_kwargs = {
  'link_whole': [optimised_parts] + hook_libraries,
  'override_options': whole_program,
  'link_args': [
    '-Wl,-z,nodelete',
    '-Wl,-z,now',
    '-Wl,-Bsymbolic-functions',
    '-Wl,--version-script=' + version_script.full_path(),
  ],
  'link_depends': version_script,
  'dependencies': threads_dep,
}

libpfmcompat = shared_library(
  'pfmcompat',
  version: meson.project_version(),
  install: install_all or get_option('default_library') != 'static',
  kwargs: shared_library_kwargs,
)
pfmcompat_dep = declare_dependency(link_with: libpfmcompat, include_directories: public_includes)

# One object, so that any call brings in the hooks and their constructors, and so that our inner
# names can be made local.
linked_object = custom_target(
  'linked-object',
  input: library_parts,
  output: 'pfmcompat-linked.o',
  command: [find_program('ld'), '-r', '--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
)
library_object = custom_target(
  'library-object',
  input: linked_object,
  output: 'pfmcompat.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
archive_kwargs = {
  'input': library_object,
  'command': [find_program('ar'), 'rcsD', '@OUTPUT@', '@INPUT@'],
  'install': install_all,
  'install_mode': 'rw-r--r--',
}

libpfmcompat_archive = custom_target(
  'archive',
  output: 'libpfmcompat.a',
  install_dir: get_option('libdir'),
  kwargs: archive_kwargs,
)
pfmcompat_static_dep = declare_dependency(
  link_with: libpfmcompat_archive,
  include_directories: public_includes,
)

# In a directory of ours, since libpfm4 has a perfmon/pfmlib.h too.
if install_all
  install_subdir('include/perfmon', install_dir: get_option('includedir') / 'pfmcompat')

  import('pkgconfig').generate(
    name: 'pfmcompat',
    description: 'The perfmon2 and libpfm 3 interfaces on perf_event',
    subdirs: 'pfmcompat',
    libraries: ['-L${libdir}', '-lpfmcompat'],
    variables: ['legacy_prefix=${libdir}/pfmcompat/legacy'],
  )
endif

subdir('legacy')
