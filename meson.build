project(
  'pfmcompat',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments('-DPFMCOMPAT_VERSION="@0@"'.format(meson.project_version()), language: 'c')

# For every target but the tests, which are written as old programs were.
strict_args = ['-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wshadow']

threads_dep = dependency('threads')

# As a subproject we install only what the parent's programs need to run, unless asked for more.
install_all = not meson.is_subproject() or get_option('subproject_install')

# ld -r and objcopy make the library's inner names private, and they need real object code. So
# link-time optimisation applies only to the programs and the shared libraries.
program_args = strict_args
strict_args += '-fno-lto'
subdir('libpfmcompat')
strict_args = program_args

subdir('tools')
subdir('fusefs')

# The libraries and tools embed libpfm4, so its notice goes wherever they do.
install_data('LICENSE', 'LICENSE.intel-perfmon', 'LICENSE.libpfm4', install_dir: get_option('datadir') / 'doc/pfmcompat')

meson.override_dependency(
  'pfmcompat',
  get_option('default_library') == 'static' ? pfmcompat_static_dep : pfmcompat_dep,
)
if meson.is_subproject()
  subdir_done()
endif

subdir('completions')
subdir('examples')
subdir('bench')
subdir('man')

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if cmocka_dep.found()
  subdir('tests')
endif
