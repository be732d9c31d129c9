# Page NAME.SECTION comes from NAME.SECTION.scd.
man_pages = [
  'pfmcompat.3pfmcompat',
  'pfm_core_is_pebs.3pfmcompat',
  'pfm_create.3pfmcompat',
  'pfm_create_context.3pfmcompat',
  'pfm_create_evtsets.3pfmcompat',
  'pfm_dfl_smpl_hdr_t.3pfmcompat',
  'pfm_getinfo_evtsets.3pfmcompat',
  'pfm_load_context.3pfmcompat',
  'pfm_pebs_smpl_hdr_t.3pfmcompat',
  'pfm_read_pmds.3pfmcompat',
  'pfm_restart.3pfmcompat',
  'pfm_start.3pfmcompat',
  'pfm_write_pmcs.3pfmcompat',
  'pfm_write_pmds.3pfmcompat',
  'pfmc_buffer.3pfmcompat',
  'pfmc_create_context_24.3pfmcompat',
  'pfmc_drain.3pfmcompat',
  'pfmc_iter_next.3pfmcompat',
  'pfmc_mem_entry_t.3pfmcompat',
  'pfmc_reset.3pfmcompat',
  'pfmc_set_buffer.3pfmcompat',
  'pfmfs.1',
  'pfminfo.1',
  'pfmlib_amd64_input_param_t.3pfmcompat',
  'pfmlib_nhm_lbr_t.3pfmcompat',
  'pfmreport.1',
  'pfmrun.1',
  'pfmsuite.1',
  'pfm_dispatch_events.3pfmcompat',
  'pfm_find_full_event.3pfmcompat',
  'pfm_initialize.3pfmcompat',
  'pfmc_dispatch.3pfmcompat',
  'pfmc_last_error.3pfmcompat',
]

# groff's title macro undoes scdoc's own requests, and would hyphenate the names of calls.
plain_lines = 'echo .nr HY 0; echo .ds AD l; exec "$0"'

man_targets = []
scdoc = find_program('scdoc', required: get_option('man'), native: true)
if scdoc.found()
  foreach page : man_pages
    section = page.split('.')[1]
    directory = get_option('mandir') / 'man' + section.substring(0, 1)
    man_targets += custom_target(
      page,
      input: page + '.scd',
      output: page,
      command: ['sh', '-c', plain_lines, scdoc],
      feed: true,
      capture: true,
      install: true,
      install_dir: directory,
    )

    # Each further name under NAME leads to the page too.
    names = import('fs').read(page + '.scd').split('# NAME')[1].split(' - ')[0]
    foreach name : names.split(',')
      alias = name.strip() + '.' + section
      if alias != page
        install_symlink(alias, pointing_to: page, install_dir: directory)
      endif
    endforeach
  endforeach
endif
