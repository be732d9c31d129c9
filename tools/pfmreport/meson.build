libdw_dep = dependency('libdw', required: get_option('report'), disabler: true)

pfmreport = executable(
  'pfmreport',
  ['fail.c', 'main.c', 'print.c', 'profile.c', 'quote.c', 'saved.c', 'symbols.c'],
  c_args: strict_args,
  include_directories: private_includes,
  dependencies: [libdw_dep, json_dep],
  install: true,
)
