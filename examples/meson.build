examples = {}

# These two use the perfmon2 API alone.
foreach name : ['count', 'monitor']
  examples += {name: executable(name, name + '.c', c_args: strict_args, dependencies: pfmcompat_dep)}
endforeach

example_common = static_library(
  'example-common',
  'common.c',
  c_args: strict_args,
  dependencies: pfmcompat_dep,
)
foreach name : ['drain', 'handler', 'mem', 'multiplex', 'self_read', 'set_buffer']
  examples += {
    name: executable(
      name,
      name + '.c',
      c_args: strict_args,
      link_with: example_common,
      dependencies: [pfmcompat_dep, threads_dep],
    ),
  }
endforeach
