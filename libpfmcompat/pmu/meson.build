core_sources += files('model.c')
core_sources += files('sysfs_open.c', 'sysfs_tree.c')
