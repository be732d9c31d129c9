/*
 * Loads the filter. A signal can fail a trapped call with EINTR, so the filter traps only two kinds
 * of call: the perfmon numbers, and the call by which a program sets up its thread pointer. The
 * second comes before any handler exists, and lets the supervisor inject its hooks.
 */
#include "seccomp/filter.h"

#include "injected/injected.h"

#include "support/sys.h"

#include <linux/filter.h>
#include <stddef.h>
#include <sys/prctl.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* A test on line `at` that goes on to line `yes` or line `no`. */
#define TEST(at, test, value, yes, no)                                                             \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, (yes) - (at)-1, (no) - (at)-1)

enum {
    LINE_I386 = 9,
    LINE_TRAP = 11,
    LINE_ALLOW = 12,
};

static const struct sock_filter CODE[] = {
    LOAD(nr),
    TEST(1, BPF_JGT, PROBE_CALL, LINE_ALLOW, 2),
    TEST(2, BPF_JGE, PERFMON_SYSCALL_BASE, LINE_TRAP, 3),
    TEST(3, BPF_JEQ, I386_SET_THREAD_AREA, LINE_I386, 4),
    TEST(4, BPF_JEQ, X86_64_ARCH_PRCTL, 5, LINE_ALLOW),
    LOAD(arch),
    TEST(6, BPF_JEQ, AUDIT_ARCH_X86_64, 7, LINE_ALLOW),
    LOAD(args[0]),
    TEST(8, BPF_JEQ, X86_64_ARCH_SET_FS, LINE_TRAP, LINE_ALLOW),
    [LINE_I386] = LOAD(arch),
    TEST(10, BPF_JEQ, AUDIT_ARCH_I386, LINE_TRAP, LINE_ALLOW),
    [LINE_TRAP] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    [LINE_ALLOW] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static int load_with(unsigned long more_flags)
{
    /* Without SPEC_ALLOW some kernels take the program for a sandboxed one, and slow it down. */
    const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                                SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    const struct sock_fprog filter = {COUNT_OF(CODE), (struct sock_filter *)CODE};
    int listener = SYS_INT(seccomp, (long)SECCOMP_SET_MODE_FILTER, flags | more_flags, &filter);

    if (listener == -EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0)
        listener = SYS_INT(seccomp, (long)SECCOMP_SET_MODE_FILTER, flags | more_flags, &filter);
    return listener;
}

int filter_load(void)
{
    /* Before Linux 5.19 a stop can make a call come twice, which request.c then answers alike. */
    const int listener = load_with(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);

    return listener == -EINVAL ? load_with(0) : listener;
}
