suite_dir = get_option('datadir') / 'pfmcompat'
suite_files = [
  'suite_main.py',
  'suite_manifest.py',
  'suite_mistakes.py',
  'suite_report.py',
  'suite_rules.py',
  'suite_run.py',
  'suite_schedule.py',
]

pfmsuite = configure_file(
  input: 'pfmsuite',
  output: 'pfmsuite',
  configuration: {
    'MODULES_FROM_BINDIR': bindir_to_prefix / suite_dir,
    'INSTALLED_MODULES': get_option('prefix') / suite_dir,
    'VERSION': meson.project_version(),
  },
  install: install_all,
  install_dir: get_option('bindir'),
)
if install_all
  install_data(suite_files, install_dir: suite_dir)
  install_subdir('manifests', install_dir: suite_dir)
endif

foreach name : suite_files
  run_command('ln', '-sf', meson.current_source_dir() / name, meson.current_build_dir(), check: true)
endforeach
