subdir('common')
subdir('pfmreport')
subdir('pfmrun')
subdir('pfmsuite')
