# Page NAME.SECTION comes from NAME.SECTION.scd.
man_pages = [
  'pfmfs.1',
  'pfminfo.1',
  'pfmreport.1',
  'pfmc_last_error.3pfmcompat',
]

scdoc = find_program('scdoc', required: get_option('man'), native: true)
if scdoc.found()
  foreach page : man_pages
    custom_target(
      page,
      input: page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[1].substring(0, 1),
    )
  endforeach
endif
