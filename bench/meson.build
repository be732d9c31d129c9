if host_machine.cpu_family() == 'x86_64'
  subdir('cost')
endif

# Each file of rows adds itself here, with what it needs.
bench_rows = files(
  'rows_calls.c',
  'rows_sampling.c',
  'rows_overflow.c',
  'rows_buffer.c',
  'rows_scale.c',
  'rows_multiplex.c',
  'rows_pfmrun.c',
)
bench_args = []
bench_deps = []

bench_target = executable('target', 'target.c', 'load.c', c_args: strict_args)
bench_args += '-DTARGET_PATH="@0@"'.format(bench_target.full_path())
if not is_disabler(pfmreport)
  bench_args += '-DPFMREPORT_PATH="@0@"'.format(pfmreport.full_path())
  bench_args += '-DMONITOR_PATH="@0@"'.format(examples['monitor'].full_path())
endif
if fuse_dep.found()
  bench_rows += files('rows_pfmfs.c')
  bench_args += '-DPFMFS_PATH="@0@"'.format(pfmfs.full_path())
  bench_deps += fuse_dep.as_system()
endif
bench_args += '-DPFMRUN_PATH="@0@"'.format(pfmrun.full_path())
if has_seccomp_frontend
  static_reader = executable(
    'static-reader',
    ['static_reader.c', 'measure.c'],
    c_args: strict_args,
    link_args: '-static',
    include_directories: public_includes,
    dependencies: cc.find_library('m'),
    override_options: ['b_sanitize=none'],
  )
  bench_args += '-DSTATIC_READER_PATH="@0@"'.format(static_reader.full_path())
endif

pfmbench = executable(
  'pfmbench',
  ['load.c', 'main.c', 'measure.c', 'print.c', 'sides.c'] + bench_rows,
  c_args: strict_args + bench_args,
  dependencies: [pfmcompat_dep, json_dep, threads_dep, cc.find_library('m')] + bench_deps,
)
