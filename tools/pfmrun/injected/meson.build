# The hooks are built for both ABIs with no C library, so i386 needs no multilib here.
injected_args = [
  ['-O2', '-std=gnu11', '-ffreestanding', '-fPIE', '-mgeneral-regs-only', '-fno-stack-protector'],
  ['-fcf-protection=none', '-fno-asynchronous-unwind-tables', '-fno-jump-tables'],
  ['-nostdlib', '-static', '-Wl,--build-id=none', '-Wl,--entry=0'],
]
injected_binaries = []
foreach abi, flag : {'x86_64': '-m64', 'i386': '-m32'}
  linked = custom_target(
    'hooks-@0@.elf'.format(abi),
    input: ['entry.S', 'hooks.c', 'injected.ld'],
    output: 'hooks-@0@.elf'.format(abi),
    depend_files: 'injected.h',
    command: [cc.cmd_array(), flag, strict_args, injected_args, own_includes,
              '@INPUT0@', '@INPUT1@', '-T', '@INPUT2@', '-o', '@OUTPUT@'],
  )
  injected_binaries += custom_target(
    'hooks-@0@.bin'.format(abi),
    input: linked,
    output: 'hooks-@0@.bin'.format(abi),
    command: [find_program('objcopy'), '-O', 'binary', '@INPUT@', '@OUTPUT@'],
  )
endforeach

injected_hooks = static_library(
  'injected-hooks',
  custom_target(
    'embedded-hooks',
    input: ['embed.S'] + injected_binaries,
    output: 'embedded-hooks.o',
    command: [cc.cmd_array(), '-c', '-DHOOKS_X86_64="@INPUT1@"', '-DHOOKS_I386="@INPUT2@"',
              '@INPUT0@', '-o', '@OUTPUT@'],
  ),
)
