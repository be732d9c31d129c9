# These are the quick forms. scripts/stress runs the same programs at full size.
stress_kwargs = {'protocol': 'tap', 'suite': 'stress', 'timeout': 600}
stress_tools = pfmrun_parts + [pfmrun] + (fuse_dep.found() ? [pfmfs] : [])
stress_dep = declare_dependency(
  link_with: static_library(
    'stress',
    ['scratch.c', 'stress.c'],
    c_args: '-DPFMFS="@0@"'.format(fuse_dep.found() ? pfmfs.full_path() : ''),
    dependencies: support_dep,
  ),
  dependencies: [support_dep, cc.find_library('rt'), cc.find_library('dl')],
)

# For programs that make the old system calls themselves.
unlinked_kwargs = {
  'include_directories': support_includes + [standin_includes],
  'override_options': ['b_sanitize=none'],
  'dependencies': threads_dep,
}
unlinked_kwargs += {
  'link_with': static_library(
    'stress-unlinked',
    support_sources + raw_calls_source + files('stress.c'),
    kwargs: unlinked_kwargs,
  ),
}

monitors = {
  'RELINKED': executable('monitor', 'monitor.c', dependencies: [support_dep, pfmcompat_dep]),
  'DROPIN': executable('monitor-dropin', 'monitor.c', dependencies: [support_dep, dropin_dep]),
  'OLD': executable('monitor-old', ['monitor.c', raw_calls_source], dependencies: support_dep),
}
monitor_args = ['-DPFMRUN="@0@"'.format(pfmrun.full_path())]
if has_seccomp_frontend
  monitors += {
    'STATIC': executable('monitor-static', 'monitor.c', link_args: '-static', kwargs: unlinked_kwargs),
  }
else
  monitor_args += '-DMONITOR_STATIC=""'
endif
foreach form, monitor : monitors
  monitor_args += '-DMONITOR_@0@="@1@"'.format(form, monitor.full_path())
  stress_tools += monitor
endforeach

wrapped = []
foreach name : ['syscall', 'malloc', 'calloc', 'realloc', 'strdup', 'strndup', 'pthread_create']
  wrapped += '-Wl,--wrap=' + name
endforeach

tool_wrapped = wrapped
foreach name : [
  'epoll_ctl',
  'fork',
  'mmap64',
  'open64',
  'open_memstream',
  'opendir',
  'pmu_prepare',
  'pread64',
  'process_vm_readv',
  'process_vm_writev',
  'ptrace',
  'read',
  'signalfd',
  'socketpair',
  'stat64',
  'tsearch',
]
  tool_wrapped += '-Wl,--wrap=' + name
endforeach

# The tools' own objects, linked once more with calls that can be made to fail.
fault_sources = ['faults_calls.c', 'faults_library.c', 'faults_service.c']
fault_sources += ['injection.c', 'injection_core.c', 'steps.c', 'trials.c']
faulty_tools = {}
fault_programs = {}
if has_seccomp_frontend
  fault_sources += 'faults_pfmrun.c'
  faulty_tools += {'pfmrun': [pfmrun, [message_dep, declare_dependency(link_with: injected_hooks)]]}
  fault_programs += {
    'GUEST': executable(
      'faults-guest',
      ['faults_guest.c', 'injection.c', 'steps.c'],
      link_args: '-static',
      kwargs: unlinked_kwargs,
    ),
  }
endif
if fuse_dep.found()
  fault_sources += 'faults_pfmfs.c'
  faulty_tools += {'pfmfs': [pfmfs, pfmfs_deps]}
endif
foreach name, parts : faulty_tools
  fault_programs += {
    name.to_upper(): executable(
      'faulty-' + name,
      ['injection.c', 'injection_core.c', 'injection_tool.c'],
      objects: parts[0].extract_all_objects(recursive: true),
      link_args: tool_wrapped,
      dependencies: [core_dep, parts[1]],
    ),
  }
endforeach
# pfmrun looks for these beside itself.
faulty_parts = custom_target(
  'faulty-parts',
  output: 'parts',
  command: [find_program('../../tools/pfmrun/link-parts'), '@OUTPUT@', part_links],
  depends: part_targets,
)
fault_args = []
fault_needs = [faulty_parts]
foreach name, program : fault_programs
  fault_args += '-DFAULTY_@0@="@1@"'.format(name, program.full_path())
  fault_needs += program
endforeach
fault_kwargs = {'c_args': fault_args, 'link_args': wrapped, 'link_depends': fault_needs}

# Name: sources, library, and more arguments of executable().
foreach name, parts : {
  'accounting': [['accounting.c'], pfmcompat_dep, {}],
  'faults': [fault_sources, inner_library_dep, fault_kwargs],
  'guards': [['guards.c'], inner_library_dep, {}],
  'hosts': [['hosts.c'], pfmcompat_dep, {}],
  'interrupts': [['interrupts.c'], [], {'c_args': monitor_args, 'link_depends': stress_tools}],
  'limits': [['limits.c'], pfmcompat_dep, {'link_depends': stress_tools}],
  'rights': [['rights.c'], pfmcompat_dep, {}],
  'scale': [['cycles.c', 'scale.c'], pfmcompat_dep, {}],
  'threads': [['interleavings.c', 'threads.c'], pfmcompat_dep, {'export_dynamic': true}],
}
  test(
    'stress-' + name,
    executable('stress-' + name, parts[0], dependencies: [stress_dep, parts[1]], kwargs: parts[2]),
    kwargs: stress_kwargs,
  )
endforeach

# The conformance suite has the quick form of these cases.
executable(
  'stress-delays',
  '../conformance/delays.c',
  dependencies: [support_dep, pfmcompat_dep],
  build_by_default: false,
)

if has_seccomp_frontend
  test(
    'stress-rights-static',
    executable('stress-rights-static', 'rights.c', link_args: '-static', kwargs: unlinked_kwargs),
    depends: stress_tools,
    env: {'TEST_LAUNCHER': pfmrun.full_path()},
    kwargs: stress_kwargs,
  )
endif

if host_machine.cpu_family() == 'x86_64'
  # Link-time optimisation would merge the functions that the search goes by.
  unoptimised = shared_library(
    'unoptimised',
    kwargs: shared_library_kwargs + {'link_whole': library_parts, 'override_options': ['b_lto=false']},
  )
  test(
    'stress-handler-safety',
    python,
    args: [files('handler_safety.py'), unoptimised],
    kwargs: stress_kwargs + {'suite': ['stress', 'nosan']},
  )
endif
