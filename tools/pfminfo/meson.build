# Apart from main, so that tests can put a scripted PMU behind the report.
pfminfo_report_dep = declare_dependency(
  link_with: static_library(
    'pfminfo-report',
    ['check.c', 'events.c', 'findings.c', 'self_check.c', 'survey.c', 'work.c'],
    c_args: strict_args,
    dependencies: [core_dep, json_dep],
  ),
  dependencies: [core_dep, json_dep],
)

pfminfo = executable(
  'pfminfo',
  'main.c',
  c_args: strict_args,
  dependencies: pfminfo_report_dep,
  install: install_all,
)
