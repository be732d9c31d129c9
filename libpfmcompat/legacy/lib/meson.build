libpfm_dropin = shared_library(
  'pfm',
  version: '3.10.0',
  install: install_all,
  install_dir: legacy_dir / 'lib',
  kwargs: shared_library_kwargs,
)
dropin_dep = declare_dependency(link_with: libpfm_dropin, include_directories: public_includes)

libpfm_archive = custom_target(
  'legacy-archive',
  output: 'libpfm.a',
  install_dir: legacy_dir / 'lib',
  kwargs: archive_kwargs,
)

configure_file(
  input: 'pfmlib_pentium4_priv.h',
  output: '@PLAINNAME@',
  copy: true,
  install: install_all,
  install_dir: legacy_dir / 'lib',
)
