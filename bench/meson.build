# Each file of rows adds itself here, with what it needs.
bench_rows = []
bench_args = []
bench_deps = []

pfmbench = executable(
  'pfmbench',
  ['main.c', 'measure.c', 'print.c'] + bench_rows,
  c_args: strict_args + bench_args,
  dependencies: [pfmcompat_dep, json_dep, threads_dep, cc.find_library('m')] + bench_deps,
)
