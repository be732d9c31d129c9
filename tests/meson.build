subdir('unit')
subdir('conformance')
subdir('legacy')
subdir('lab')
