/*
 * Builds the filter, which traps little: a trapped call is slower, and a signal can fail it with
 * EINTR. Code below 4 GiB (static and i386 programs) has every look at /sys/kernel/perfmon trapped.
 * Higher code is a shared libc or a position-independent static program, and has only the opens of
 * fopen and opendir trapped. Its execs are trapped only if pfmrun was given such a static program.
 */
#include "seccomp/seccomp.h"

#include "support/sys.h"

#include <fcntl.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

#define PRELUDE_LENGTH 7

/* Tests an int argument, whose register may hold anything in its upper half. */
#define BITS_ARE(index, mask, value)                                                               \
    SCMP_CMP64(index, SCMP_CMP_MASKED_EQ, (uint32_t)(mask), (uint32_t)(value))

static const struct {
    const char *name;
    struct trapped_call call;
} TRAPS[] = {
    {"mmap", {TRAP_MMAP, 0}},         {"mmap2", {TRAP_MMAP, 0}},    {"open", {TRAP_OPEN, 0}},
    {"openat", {TRAP_OPEN, 1}},       {"access", {TRAP_ACCESS, 0}}, {"faccessat", {TRAP_ACCESS, 1}},
    {"faccessat2", {TRAP_ACCESS, 1}}, {"stat", {TRAP_STAT, 0}},     {"lstat", {TRAP_STAT, 0}},
    {"newfstatat", {TRAP_STAT, 1}},   {"stat64", {TRAP_STAT, 0}},   {"lstat64", {TRAP_STAT, 0}},
    {"fstatat64", {TRAP_STAT, 1}},    {"statx", {TRAP_STATX, 1}},   {"execve", {TRAP_EXEC, 0}},
    {"execveat", {TRAP_EXEC, 0}},
};

enum abi {
    ABI_X86_64,
    ABI_I386,
    ABI_COUNT
};

static const uint32_t ARCHITECTURES[ABI_COUNT] = {SCMP_ARCH_X86_64, SCMP_ARCH_X86};

/* A number is negative where the ABI lacks the call, or has only an obsolete form. */
static int numbers[ABI_COUNT][COUNT_OF(TRAPS)];

static bool traps_every_exec;

static void resolve_numbers(void)
{
    for (size_t abi = 0; abi < ABI_COUNT; abi++)
        for (size_t i = 0; i < COUNT_OF(TRAPS); i++) {
            const int number = seccomp_syscall_resolve_name_arch(ARCHITECTURES[abi], TRAPS[i].name);
            const int native = seccomp_syscall_resolve_name(TRAPS[i].name);
            const bool is_obsolete = abi == ABI_I386 && (native == SYS_mmap || native == SYS_stat ||
                                                         native == SYS_lstat);
            numbers[abi][i] = is_obsolete ? -1 : number;
        }
}

struct rule {
    scmp_filter_ctx rules;
    int call;
    unsigned count;
    struct scmp_arg_cmp tests[2];
};

static int add_rule_with(struct rule rule, struct scmp_arg_cmp test)
{
    rule.tests[rule.count++] = test;
    return seccomp_rule_add_array(rule.rules, SCMP_ACT_NOTIFY, rule.call, rule.count, rule.tests);
}

static int add_open_rules(struct rule rule, unsigned flags, bool is_low)
{
    const int opendir_flags = O_DIRECTORY | O_NONBLOCK;

    if (is_low)
        return add_rule_with(rule, BITS_ARE(flags, O_ACCMODE | O_CREAT, O_RDONLY));

    const int result = add_rule_with(
        rule, BITS_ARE(flags, O_ACCMODE | O_CREAT | O_CLOEXEC | O_PATH | O_NONBLOCK, O_RDONLY));
    return result < 0
               ? result
               : add_rule_with(rule, BITS_ARE(flags, opendir_flags | O_NOFOLLOW, opendir_flags));
}

static int add_rules(scmp_filter_ctx rules, size_t index, bool is_low)
{
    const struct trapped_call *call = &TRAPS[index].call;
    struct rule rule = {.rules = rules, .call = seccomp_syscall_resolve_name(TRAPS[index].name)};

    if (call->trap == TRAP_MMAP) {
        /* The loader's mappings have MAP_DENYWRITE, and so has the mapping that replaces a
         * context's. */
        rule.tests[rule.count++] = BITS_ARE(2, UINT32_MAX, PROT_READ);
        return add_rule_with(rule, BITS_ARE(3, MAP_ANONYMOUS | MAP_DENYWRITE, 0));
    }
    if (call->path_argument > 0)
        rule.tests[rule.count++] = BITS_ARE(0, UINT32_MAX, AT_FDCWD);
    if (call->trap == TRAP_OPEN)
        return add_open_rules(rule, call->path_argument + 1, is_low);
    return is_low || (call->trap == TRAP_EXEC && traps_every_exec)
               ? seccomp_rule_add_array(rules, SCMP_ACT_NOTIFY, rule.call, rule.count, rule.tests)
               : 0;
}

/* Adds one ABI to `*merged`, which is NULL before the first. */
static int merge_rules_of(enum abi abi, bool is_low, scmp_filter_ctx *merged)
{
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    if (rules == NULL)
        return -ENOMEM;

    int result = seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    if (result == 0 && abi != ABI_X86_64)
        result = seccomp_arch_add(rules, ARCHITECTURES[abi]);
    if (result == 0 && abi != ABI_X86_64)
        result = seccomp_arch_remove(rules, SCMP_ARCH_NATIVE);
    for (size_t i = 0; i < COUNT_OF(TRAPS) && result == 0; i++)
        if (numbers[abi][i] >= 0)
            result = add_rules(rules, i, is_low);
    if (result == 0 && *merged != NULL)
        result = seccomp_merge(*merged, rules);
    else if (result == 0)
        *merged = rules;
    if (result < 0)
        seccomp_release(rules);
    return result;
}

/* Appends a whole program of libseccomp's; its jumps are relative. */
static int append_rules(struct sock_fprog *filter, bool is_low)
{
    const int file = SYS_INT(memfd_create, "filter", MFD_CLOEXEC);
    scmp_filter_ctx rules = NULL;
    int result = file < 0 ? file : merge_rules_of(ABI_X86_64, is_low, &rules);

    if (result == 0 && is_low)
        result = merge_rules_of(ABI_I386, is_low, &rules);
    if (result == 0)
        result = seccomp_export_bpf(rules, file);
    if (result == 0)
        result = SYS_INT(pread64, file, filter->filter + filter->len,
                         (size_t)(BPF_MAXINSNS - filter->len) * sizeof(*filter->filter), 0L);
    if (result > 0)
        filter->len += (unsigned short)((size_t)result / sizeof(*filter->filter));
    seccomp_release(rules);
    close(file);
    return result < 0 ? result : 0;
}

int filter_build(struct sock_fprog *filter, bool is_for_static_pie)
{
    /* libseccomp can test neither the caller's address nor an i386 call that has no name. */
    static struct sock_filter code[BPF_MAXINSNS] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, PERFMON_SYSCALL_BASE, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, PROBE_CALL, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        [PRELUDE_LENGTH - 1] = BPF_STMT(BPF_JMP | BPF_JA, 0), /* over the rules for high code */
    };

    resolve_numbers();
    traps_every_exec = is_for_static_pie;
    *filter = (struct sock_fprog){.len = PRELUDE_LENGTH, .filter = code};

    const int result = append_rules(filter, false);
    code[PRELUDE_LENGTH - 1].k = filter->len - PRELUDE_LENGTH;
    return result < 0 ? result : append_rules(filter, true);
}

int filter_load(const struct sock_fprog *filter)
{
    /*
     * Without the second flag, a signal makes a call that has taken effect run again. Without the
     * third, some kernels take the program for a sandboxed one and slow what is being measured.
     */
    const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER |
                                SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
                                SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    const int listener = SYS_INT(seccomp, (long)SECCOMP_SET_MODE_FILTER, flags, filter);

    if (listener != -EACCES || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
        return listener;
    return SYS_INT(seccomp, (long)SECCOMP_SET_MODE_FILTER, flags, filter);
}

struct trapped_call filter_classify(const struct seccomp_data *call)
{
    const int *known = numbers[call->arch == SCMP_ARCH_X86 ? ABI_I386 : ABI_X86_64];

    for (size_t i = 0; i < COUNT_OF(TRAPS); i++)
        if (known[i] == call->nr)
            return TRAPS[i].call;
    return (struct trapped_call){TRAP_PERFMON, 0};
}
