/* The parts of the injected hooks that C cannot express. injected.h describes the header. */
#include "injected.h"

#define READ_EXECUTE   5
#define FRESH_AT_PLACE 0x100022 /* MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE */

    .section .header, "ax"
    .globl header, system_call, return_from_signal
    .hidden header, system_call, return_from_signal
header:
    .zero INJECTED_SETTINGS_SIZE
    .long wrapper_entry - header, syscall_entry - header
    .long bootstrap - header, address_end - header, bootstrap_end - header

/*
 * A thunk calls an entry in place of a system call instruction. The entry passes the registers to
 * dispatch as a struct call, and returns with the zero flag set if the call is still to be made.
 *
 * The bootstrap is copied to just before the call by which a new program sets up its thread
 * pointer. It maps the hooks' memory, and runs into that call again with the same registers.
 */
#ifdef __x86_64__

#define RED_ZONE 128

syscall_entry:
    mov RED_ZONE + 8(%rsp), %rcx
    jmp 1f
wrapper_entry:
    xor %ecx, %ecx
1:  .irp name, r9, r8, r10, rdx, rsi, rdi, rax
    push %\name
    .endr
    mov %rsp, %rdi
    mov %rcx, %rsi
    call dispatch
    test %al, %al
    .irp name, rax, rdi, rsi, rdx, r10, r8, r9
    pop %\name
    .endr
    ret

system_call:
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
    syscall
    ret

return_from_signal:
    mov $15, %rax
    syscall

bootstrap:
    lea -RED_ZONE(%rsp), %rsp
    .irp name, r9, r8, r10, rdx, rsi, rdi
    push %\name
    .endr
    movabs $0, %rdi
address_end:
    mov $INJECTED_SIZE, %esi
    mov $READ_EXECUTE, %edx
    mov $FRESH_AT_PLACE, %r10d
    mov $-1, %r8
    mov $0, %r9d
    mov $9, %eax /* mmap */
    syscall
    .irp name, rdi, rsi, rdx, r10, r8, r9
    pop %\name
    .endr
    lea RED_ZONE(%rsp), %rsp
    mov $158, %eax /* arch_prctl */

#else

#define SAVED_BY_SYSCALL 16 /* libc's syscall() has pushed four registers */

syscall_entry:
    push SAVED_BY_SYSCALL + 4(%esp)
    jmp 1f
wrapper_entry:
    push $0
1:  .irp name, ebp, edi, esi, edx, ecx, ebx, eax
    push %\name
    .endr
    mov %esp, %eax
    push 28(%esp)
    push %eax
    call dispatch
    add $8, %esp
    test %al, %al
    .irp name, eax, ebx, ecx, edx, esi, edi, ebp
    pop %\name
    .endr
    lea 4(%esp), %esp
    ret

system_call:
    pusha
    mov 36(%esp), %eax
    mov 4(%eax), %ebx
    mov 8(%eax), %ecx
    mov 12(%eax), %edx
    mov 16(%eax), %esi
    mov 20(%eax), %edi
    mov 24(%eax), %ebp
    mov (%eax), %eax
    int $0x80
    mov %eax, 28(%esp)
    popa
    ret

return_from_signal:
    mov $173, %eax
    int $0x80

bootstrap:
    pusha
    mov $0, %ebx
address_end:
    mov $INJECTED_SIZE, %ecx
    mov $READ_EXECUTE, %edx
    mov $FRESH_AT_PLACE, %esi
    mov $-1, %edi
    mov $0, %ebp
    mov $192, %eax /* mmap2 */
    int $0x80
    popa
    mov $243, %eax /* set_thread_area */

#endif
bootstrap_end:

    .section .note.GNU-stack, "", @progbits
