completions = ['pfminfo', 'pfmrun', 'pfmsuite']
if not is_disabler(pfmreport)
  completions += 'pfmreport'
endif
if fuse_dep.found()
  completions += 'pfmfs'
endif
install_data(completions, install_dir: get_option('datadir') / 'bash-completion/completions')
