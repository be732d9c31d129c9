is_x86_64 = host_machine.cpu_family() == 'x86_64'
stub_name = 'libpfmcompat-preload.so'
own_includes = ['-I' + meson.current_source_dir(), '-I' + meson.project_source_root() / 'libpfmcompat']

has_seccomp_frontend = get_option('seccomp').require(
  is_x86_64,
  error_message: 'the seccomp frontend needs x86-64',
).allowed()

# Every program under pfmrun pays for each mapping and page of the stub. With no C library at the
# link, the stub asks for no symbol version. Its hooks depend on tail calls.
stub_args = ['-O2', '-foptimize-sibling-calls', '-fno-builtin']
if host_machine.cpu_family() == 'aarch64'
  stub_args += '-mno-outline-atomics' # libgcc's would bring a constructor
endif
stub_link_args = ['-nostdlib', '-Wl,-z,noseparate-code', '-Wl,-Bsymbolic-functions']
# A distribution's hardening flags come before that.
if '-Wl,-z,relro' not in get_option('c_link_args')
  stub_link_args += '-Wl,-z,norelro'
endif
# Before glibc 2.34, the stub needs libdl to load the library.
if not cc.has_function('dlopen')
  stub_link_args += ['-Wl,--no-as-needed', '-ldl']
endif
shared_stub_sources = [
  'generation.c',
  'preload/explain.c',
  'preload/fallback.c',
  'preload/forced_pmu.c',
  'preload/scan.c',
  'preload/strings.c',
]
stub_args += '-DSTUB_NAME="@0@"'.format(stub_name)
if has_seccomp_frontend
  shared_stub_sources += 'seccomp/filter.c'
  stub_args += '-DHAS_SECCOMP_FRONTEND'
endif
stub = shared_module(
  'pfmcompat-preload',
  shared_stub_sources + [
    'executable.c',
    'path_search.c',
    'preload/basics.c',
    'preload/exec.c',
    'preload/late_chain.c',
    'preload/loading.c',
    'preload/old_numbers.c',
    'preload/plug_ins.c',
    'preload/stub.c',
    'preload/variables.c',
  ],
  c_args: strict_args + stub_args,
  link_args: stub_link_args + ['-lgcc'],
  gnu_symbol_visibility: 'hidden',
  dependencies: stub_hooks_dep,
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  install: install_all,
  install_dir: private_libdir,
)

# The directories are the values that the loader gives $PLATFORM.
stubs = {'native': [stub, stub_name]}
if is_x86_64
  # Unlike cc.links, this is asked again when the build is reconfigured.
  has_multilib = run_command(
    'sh', '-c', 'echo "int main(void) { return 0; }" | "$@" -m32 -xc - -o /dev/null', 'sh', cc.cmd_array(),
    check: false,
  ).returncode() == 0
  # Without an i386 C library the stub is empty, and only keeps the loader from complaining.
  i386_inputs = has_multilib ? ['@INPUT@'] : ['-x', 'c', '/dev/null']
  i386_stub_name = 'libpfmcompat-preload-i386.so'
  i386_stub = custom_target(
    'i386-stub',
    input: shared_stub_sources + ['preload/i386.c'],
    output: i386_stub_name,
    depend_files: ['executable.h', 'generation.h', 'injected/injected.h', 'preload/preload.h', '../../libpfmcompat/proto/abi.h'],
    command: [
      cc.cmd_array(),
      ['-m32', '-g', '-D_GNU_SOURCE', '-fPIC', '-fvisibility=hidden', '-shared', '-nostdlib'],
      ['-fno-stack-protector', '-msse2', '-mstackrealign'] + stub_args + own_includes,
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

frontend_sources = ['seccomp/absent.c']
injected_hooks = []
if has_seccomp_frontend
  frontend_sources = [
    'seccomp/admission.c',
    'seccomp/attach.c',
    'seccomp/bare.c',
    'seccomp/entry.c',
    'seccomp/fd_cache.c',
    'seccomp/filter.c',
    'seccomp/help.c',
    'seccomp/image.c',
    'seccomp/inject.c',
    'seccomp/launch.c',
    'seccomp/plan.c',
    'seccomp/process.c',
    'seccomp/request.c',
    'seccomp/server.c',
    'seccomp/sites.c',
    'seccomp/supervisor.c',
    'seccomp/witness.c',
  ]
  subdir('injected')
endif

pfmrun = executable(
  'pfmrun',
  ['environment.c', 'executable.c', 'generation.c', 'main.c', 'options.c', 'path_search.c', 'program.c'] + frontend_sources,
  objects: engine_hooks.extract_objects('sysfs_backing.c'),
  c_args: strict_args + [
    '-DSTUB_NAME="@0@"'.format(stub_name),
    '-DPARTS_FROM_BINDIR="@0@"'.format(bindir_to_prefix / parts_dir),
    '-DINSTALLED_PARTS="@0@"'.format(get_option('prefix') / parts_dir),
  ],
  link_with: injected_hooks,
  link_depends: pfmrun_parts[0],
  dependencies: [core_dep, message_dep],
  install: install_all,
)
