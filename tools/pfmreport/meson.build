# libstdc++ demangles the names of C++ functions.
pfmreport_deps = [json_dep]
pfmreport_deps += cc.find_library('stdc++', required: get_option('report'), disabler: true)
foreach name : ['libdw', 'libelf']
  pfmreport_deps += dependency(name, required: get_option('report'), disabler: true)
endforeach

pfmreport = executable(
  'pfmreport',
  ['main.c', 'objects.c', 'print.c', 'process.c', 'profile.c', 'saved.c', 'stream.c'],
  c_args: strict_args,
  include_directories: private_includes,
  dependencies: pfmreport_deps,
  install: install_all,
)
