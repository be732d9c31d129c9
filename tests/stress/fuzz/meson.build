# The regular tests replay the inputs in cases/. scripts/fuzz builds the same targets with libFuzzer.
sandboxed = {
  'sources': ['sandbox.c'],
  'link_args': ['-Wl,--wrap=syscall'],
  'dependencies': [scripted_dep],
}
fuzz_targets = {
  'event_names': sandboxed,
  'map': sandboxed,
  'remote': sandboxed,
  'ring': sandboxed,
  'elf': {
    'objects': pfmrun.extract_objects('executable.c', 'generation.c', 'path_search.c'),
    'include_directories': include_directories('../../../tools/pfmrun'),
    'dependencies': [core_dep, message_dep],
  },
}
if not is_disabler(pfmreport)
  fuzz_targets += {
    'saved': {
      'objects': pfmreport.extract_objects('objects.c', 'process.c', 'profile.c', 'saved.c', 'stream.c'),
      'include_directories': private_includes,
      'link_args': ['-Wl,--wrap=fail', '-Wl,--wrap=warning'],
      'dependencies': pfmreport_deps,
    },
  }
endif
if fuse_dep.found()
  fuzz_targets += {
    'ctl': sandboxed + {
      'objects': pfmfs.extract_objects(pfmfs_sources),
      'include_directories': include_directories('../../../fusefs'),
      'dependencies': [scripted_dep, pfmfs_deps],
    },
  }
endif

foreach name, kwargs : fuzz_targets
  test(
    'fuzz-' + name,
    executable('replay-' + name, [name + '.c', 'fuzz.c', 'replay.c'], kwargs: kwargs),
    args: files('cases' / name + '.txt'),
    protocol: 'tap',
    suite: 'fuzz',
    timeout: 120,
  )
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable(
      'fuzz-' + name,
      [name + '.c', 'fuzz.c'],
      kwargs: kwargs + {'link_args': kwargs.get('link_args', []) + ['-fsanitize=fuzzer']},
    )
  endif
endforeach
