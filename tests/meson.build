subdir('support')
subdir('scripted')
subdir('unit')
subdir('conformance')
subdir('legacy')
subdir('extensions')
subdir('examples')
subdir('linking')
subdir('pfmreport')
subdir('pfmfs')

# Keeps the tests' contexts out of a pfmfs that the user is running.
add_test_setup('default', env: ['PFMCOMPAT_FS_SOCKET=off'], is_default: true)
