/* Puts the built hooks of both ABIs into pfmrun. The build defines the two paths. */
    .section .rodata
    .globl injected_x86_64, injected_x86_64_end, injected_i386, injected_i386_end
injected_x86_64:
    .incbin HOOKS_X86_64
injected_x86_64_end:
injected_i386:
    .incbin HOOKS_I386
injected_i386_end:

    .section .note.GNU-stack, "", @progbits
