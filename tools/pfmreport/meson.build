libdw_dep = dependency('libdw', required: get_option('report'), disabler: true)

pfmreport = executable(
  'pfmreport',
  ['main.c', 'print.c', 'profile.c', 'saved.c', 'symbols.c'],
  c_args: strict_args,
  include_directories: private_includes,
  dependencies: [libdw_dep, json_dep],
  install: install_all,
)
