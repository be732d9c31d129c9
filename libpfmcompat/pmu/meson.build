# The programs that run at build time link these too.
model_sources = files(
  'generic_events.c',
  'model.c',
  'models/amd64.c',
  'models/architectural.c',
  'models/atom.c',
  'models/core.c',
  'models/fam15h.c',
  'models/k8.c',
  'models/nehalem.c',
  'models/westmere.c',
)
core_sources += model_sources + files(
  'counters.c',
  'equivalents.c',
  'explain.c',
  'host.c',
  'host_events.c',
  'host_table.c',
  'ibs.c',
  'known_cpus.c',
  'lbr.c',
  'lookup.c',
  'map.c',
  'memory_events.c',
  'pebs.c',
  'perf_names.c',
  'pmu.c',
  'select.c',
  'selection.c',
  'sysfs_event.c',
  'translation.c',
)

add_languages('c', native: true)
native_kwargs = {
  'c_args': strict_args + ['-D_GNU_SOURCE'],
  'override_options': ['b_sanitize=none'],
  'native': true,
}
native_models = static_library(
  'native-models',
  model_sources + bottom_sources,
  include_directories: private_includes,
  kwargs: native_kwargs,
)
write_tables = executable(
  'write-tables',
  ['write_tables.c', 'libpfm4.c'],
  include_directories: '..',
  link_with: native_models,
  dependencies: meson.get_compiler('c', native: true).find_library('pfm'),
  kwargs: native_kwargs,
)
core_sources += custom_target(
  'model-tables',
  output: 'model_tables.c',
  command: write_tables,
  capture: true,
  env: {'LIBPFM_ENCODE_INACTIVE': '1', 'LIBPFM_DISABLED_PMUS': 'perf'},
)

# libpfm4 shares symbols, a header's name and variables with libpfm 3, so it is sealed into one
# object with our wrapper, which is compiled without our public headers.
libpfm4_archive = run_command(cc.cmd_array(), '-print-file-name=libpfm.a', check: true).stdout().strip()
if not import('fs').is_file(libpfm4_archive)
  error('libpfm.a of libpfm4 is missing: install libpfm4-dev, or run scripts/setup.sh')
endif
libpfm4_renamed = custom_target(
  'libpfm4-renamed',
  input: libpfm4_archive,
  output: 'libpfm4-renamed.a',
  command: [
    find_program('objcopy'),
    '--redefine-sym=getenv=private_getenv',
    '--redefine-sym=strtok=private_strtok',
    '--redefine-sym=stdout=private_stdout',
    '--redefine-sym=stderr=private_stderr',
    '@INPUT@',
    '@OUTPUT@',
  ],
)
libpfm4_gathered = custom_target(
  'libpfm4-gathered',
  input: [libpfm4_renamed, 'libpfm4.ld'],
  output: 'libpfm4-gathered.o',
  command: [find_program('ld'), '-r', '-T', '@INPUT1@', '--whole-archive', '@INPUT0@', '-o', '@OUTPUT@'],
)
libpfm4_deferred = custom_target(
  'libpfm4-deferred',
  input: libpfm4_gathered,
  output: ['libpfm4-deferred.o', 'deferred_pointers.c'],
  command: [find_program('defer-relocations'), '@INPUT@', '@OUTPUT@'],
)
libpfm4_wrapper = static_library(
  'libpfm4-wrapper',
  ['libpfm4.c', libpfm4_deferred[1]],
  # objcopy cannot rename or hide the symbols of an object that awaits link-time optimisation.
  c_args: strict_args + ['-fno-lto', '-DHAS_DEFERRED_POINTERS'],
  include_directories: '..',
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
libpfm4_linked = custom_target(
  'libpfm4-linked',
  input: [libpfm4_wrapper, libpfm4_deferred[0]],
  output: 'libpfm4-linked.o',
  command: [
    find_program('ld'),
    ['-r', '--whole-archive', '@INPUT0@', '--no-whole-archive', '@INPUT1@', '-o', '@OUTPUT@'],
  ],
)
core_objects += custom_target(
  'libpfm4-sealed',
  input: libpfm4_linked,
  output: 'libpfm4-sealed.o',
  command: [
    find_program('objcopy'),
    ['--wildcard', '--keep-global-symbol=libpfm4_*', '@INPUT@', '@OUTPUT@'],
  ],
)
