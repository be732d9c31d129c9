subdir('common')
subdir('pfmreport')
