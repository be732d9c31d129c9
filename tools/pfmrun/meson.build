is_x86_64 = host_machine.cpu_family() == 'x86_64'
stub_name = 'libpfmcompat-preload.so'

# Every program under pfmrun pays for each mapping and page of the stub.
stub_link_args = ['-nostartfiles', '-Wl,-z,noseparate-code', '-Wl,-Bsymbolic-functions']
# A distribution's hardening flags come before that.
if '-Wl,-z,relro' not in get_option('c_link_args')
  stub_link_args += '-Wl,-z,norelro'
endif
stub = shared_module(
  'pfmcompat-preload',
  ['preload/forced_pmu.c', 'preload/late_chain.c', 'preload/stub.c'],
  c_args: strict_args,
  link_args: stub_link_args,
  gnu_symbol_visibility: 'hidden',
  dependencies: [stub_hooks_dep, cc.find_library('dl', required: false)],
  override_options: ['b_sanitize=none'],
  install: install_all,
  install_dir: private_libdir,
)

# The directories are the values that the loader gives $PLATFORM.
stubs = {'native': [stub, stub_name]}
if is_x86_64
  has_multilib = cc.links('int main(void) { return 0; }', args: '-m32', name: 'i386 programs')
  # Without an i386 C library the stub is empty, and only keeps the loader from complaining.
  i386_inputs = has_multilib ? ['@INPUT@', '-ldl'] : ['-nostdlib', '-x', 'c', '/dev/null']
  i386_stub_name = 'libpfmcompat-preload-i386.so'
  i386_stub = custom_target(
    'i386-stub',
    input: ['preload/forced_pmu.c', 'preload/i386.c'],
    output: i386_stub_name,
    depend_files: 'preload/preload.h',
    command: [
      cc.cmd_array(),
      ['-m32', '-O2', '-g', '-D_GNU_SOURCE', '-fPIC', '-fvisibility=hidden', '-shared'],
      i386_inputs,
      ['-o', '@OUTPUT@'],
    ],
    install: install_all,
    install_dir: private_libdir,
  )
  stubs = {}
  foreach platform : ['x86_64', 'haswell', 'xeon_phi']
    stubs += {platform: [stub, stub_name]}
  endforeach
  foreach platform : ['i586', 'i686']
    stubs += {platform: [i386_stub, i386_stub_name]}
  endforeach
endif

# This directory goes on the library path, so it must not hold a libpfm.so: libpfm4 has one too.
parts_dir = private_libdir / 'run'
if install_all
  install_symlink('libpfm.so.3', install_dir: parts_dir, pointing_to: '../legacy/lib/libpfm.so.3')
endif
part_links = ['libpfm.so.3=' + libpfm_dropin.full_path()]
part_targets = [libpfm_dropin, skeleton]
foreach platform, built : stubs
  if install_all
    install_symlink(
      stub_name,
      install_dir: parts_dir / 'preload' / platform,
      pointing_to: '../../..' / built[1],
    )
  endif
  part_links += 'preload/@0@/@1@=@2@'.format(platform, stub_name, built[0].full_path())
  part_targets += built[0]
endforeach
pfmrun_parts = [
  custom_target(
    'pfmrun-parts',
    output: 'parts',
    command: [find_program('link-parts'), '@OUTPUT@', part_links],
    depends: part_targets,
    build_by_default: true,
  ),
] + part_targets

seccomp_dep = dependency('libseccomp', required: is_x86_64 ? get_option('seccomp') : false)
has_seccomp_frontend = is_x86_64 and seccomp_dep.found()
frontend_sources = ['seccomp/absent.c']
if has_seccomp_frontend
  frontend_sources = [
    'seccomp/admission.c',
    'seccomp/entry.c',
    'seccomp/files.c',
    'seccomp/filter.c',
    'seccomp/launch.c',
    'seccomp/mapping.c',
    'seccomp/process.c',
    'seccomp/request.c',
    'seccomp/server.c',
    'seccomp/fd_cache.c',
    'seccomp/supervisor.c',
  ]
endif

pfmrun = executable(
  'pfmrun',
  ['environment.c', 'executable.c', 'main.c', 'options.c', 'program.c'] + frontend_sources,
  objects: engine_hooks.extract_objects('sysfs_backing.c'),
  c_args: strict_args + [
    '-DSTUB_NAME="@0@"'.format(stub_name),
    '-DPARTS_FROM_BINDIR="@0@"'.format(bindir_to_prefix / parts_dir),
    '-DINSTALLED_PARTS="@0@"'.format(get_option('prefix') / parts_dir),
  ],
  link_depends: pfmrun_parts[0],
  dependencies: [core_dep, message_dep, seccomp_dep],
  install: install_all,
)
