test(
  'events',
  executable(
    'test-events',
    [
      'event_api.c',
      'event_layouts.c',
      'event_plans.c',
      'hosts.c',
      'old_sampling.c',
      'pmu_hosts.c',
      'pmu_generic_events.c',
      'pmu_values.c',
      'pmu_verdicts.c',
    ],
    dependencies: scripted_dep,
  ),
  protocol: 'tap',
  suite: 'unit',
  timeout: 120,
)

test(
  'translation-page',
  executable(
    'test-translation-page',
    'translation_page.c',
    c_args: [
      '-DFRESH_PAGE="@0@"'.format(meson.current_build_dir() / 'translation.md'),
      '-DPUBLISHED_PAGE="@0@"'.format(meson.project_source_root() / 'docs/translation.md'),
    ],
    dependencies: [support_dep, inner_library_dep],
  ),
  protocol: 'tap',
  suite: 'unit',
)

test(
  'remote-peer',
  executable(
    'test-remote-peer',
    'remote_peer.c',
    link_args: ['-Wl,--wrap=engine_unlock', '-Wl,--wrap=pmu_encode_event'],
    dependencies: [support_dep, inner_library_dep],
  ),
  protocol: 'tap',
  suite: 'unit',
)

test(
  'contract',
  executable(
    'test-contract',
    ['contract_delays.c', 'contract_fixture.c', 'contract_rules.c', 'mem_format.c'],
    dependencies: [support_dep, inner_library_dep],
  ),
  protocol: 'tap',
  suite: 'unit',
)
