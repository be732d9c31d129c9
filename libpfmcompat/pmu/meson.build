core_sources += files(
  'explain.c',
  'host.c',
  'host_events.c',
  'known_cpus.c',
  'lookup.c',
  'map.c',
  'generic_events.c',
  'memory_events.c',
  'model.c',
  'once.c',
  'perf_names.c',
  'pmu.c',
  'select.c',
  'selection.c',
  'shortage.c',
  'sysfs_event.c',
  'tables.c',
  'token.c',
  'translation.c',
)

# libpfm4 shares symbols, a header's name and variables with libpfm 3, so it is sealed into one
# object with our frontend to it, which is compiled without our public headers.
libpfm4_archive = run_command(cc.cmd_array(), '-print-file-name=libpfm.a', check: true).stdout().strip()
if not import('fs').is_file(libpfm4_archive)
  error('libpfm.a of libpfm4 is missing: install libpfm4-dev, or run scripts/setup.sh')
endif
libpfm4_wrapper = static_library(
  'libpfm4-wrapper',
  'libpfm4.c',
  c_args: strict_args,
  include_directories: '..',
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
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
libpfm4_linked = custom_target(
  'libpfm4-linked',
  input: [libpfm4_wrapper, libpfm4_renamed],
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
