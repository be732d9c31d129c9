# A tree that old build systems take for an installed libpfm 3.10. The build directory has one too.
legacy_build_prefix = meson.current_build_dir()

run_command('mkdir', '-p', legacy_build_prefix / 'include', check: true)
run_command(
  'ln',
  '-sfn',
  meson.current_source_dir() / '../include/perfmon',
  legacy_build_prefix / 'include/perfmon',
  check: true,
)
if install_all
  install_subdir('../include/perfmon', install_dir: legacy_dir / 'include')
endif

subdir('lib')
