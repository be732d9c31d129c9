message_dep = declare_dependency(
  link_with: static_library('message', 'message.c', c_args: strict_args, include_directories: '..'),
  include_directories: '..',
)

# Apart from the messages, so that pfmrun does not load json-c.
json_parts = [message_dep, dependency('json-c').as_system()]
json_dep = declare_dependency(
  link_with: static_library('json', 'json.c', c_args: strict_args, dependencies: json_parts),
  dependencies: json_parts,
)
