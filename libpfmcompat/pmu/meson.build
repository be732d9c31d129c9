core_sources += files('model.c')
core_sources += files('sysfs_tree.c')
