/*
 * The hooks that the supervisor injects into the libc of a static or i386 program. A call on a path
 * or a mapping goes to the kernel first, and to the supervisor only if it has failed as one on
 * /sys/kernel/perfmon or on a context does. This code runs with no C library and no relocations.
 */
#include "injected.h"

#include <asm-generic/errno.h>
#include <asm-generic/fcntl.h>
#include <stddef.h>

#ifdef __x86_64__
#define ON(x86_64, i386) (x86_64)
#else
#define ON(x86_64, i386) (i386)
#endif

#define NR_CLOSE       ON(3, 6)
#define NR_STAT        ON(4, 195)
#define NR_LSTAT       ON(6, 196)
#define NR_MPROTECT    ON(10, 125)
#define NR_SIGACTION   ON(13, 174)
#define NR_SIGPROCMASK ON(14, 175)
#define NR_GETSOCKOPT  ON(55, 365)
#define NR_GETTID      ON(186, 224)
#define NR_TKILL       ON(200, 238)

/* The kernel's headers have these only in files that depend on the architecture. */
#define AT_SYMLINK_NOFOLLOW 0x100
#define W_OK                2
#define MAP_ANONYMOUS       0x20
#define PROT_READ_WRITE     3
#define PTRACE_PEEKTEXT     1
#define PTRACE_PEEKUSER     3
#define PTRACE_POKEUSER     6
#define PTRACE_ATTACH       16
#define PTRACE_SEIZE        0x4206
#define SOL_SOCKET          1
#define SO_COOKIE           57
#define SIG_SETMASK         2
#define SIGSEGV             11
#define SI_KERNEL           0x80
#define SA_FOR_RDPMC        0x1c000004 /* SA_RESTART, SA_ONSTACK, SA_RESTORER and SA_SIGINFO */

/* These are indices of words in a ucontext_t, and of ints in a siginfo_t. */
#define CONTEXT_DX ON(17, 14)
#define CONTEXT_AX ON(18, 16)
#define CONTEXT_CX ON(19, 15)
#define CONTEXT_IP ON(21, 19)
#define INFO_CODE  2
#define INFO_PID   ON(4, 3)

#define PAGE_SIZE 4096

#define UNAME_RELEASE 130
/* libpfm 3.4 takes this for a 2.6 kernel, while glibc's check of the version still passes. */
#define OLD_RELEASE "2.6.16777215"

#define HIDDEN __attribute__((visibility("hidden")))

struct call {
    long number;
    long args[6];
};

struct signal_action {
    void (*handler)(int signal, int *info, unsigned long *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

_Static_assert(sizeof(struct injected_settings) == INJECTED_SETTINGS_SIZE, "entry.S leaves room");

extern const struct injected_header header HIDDEN;
long system_call(const struct call *call) HIDDEN;
void return_from_signal(void) HIDDEN;
bool dispatch(struct call *call, uintptr_t caller) HIDDEN;

static long kernel(long number, long a, long b, long c, long d)
{
    return system_call(&(struct call){number, {a, b, c, d}});
}

/* The variables are in the last page of the hooks' memory, which is read-only until they change. */
struct variables {
    _Atomic int uses_perfmon;
    _Atomic int catches_rdpmc;
    struct signal_action earlier_action;
};

static struct variables *variables(void)
{
    return (struct variables *)((uintptr_t)&header + INJECTED_CODE_SIZE);
}

/* Until then the hooks ask nothing: a program's own seccomp filter might kill it for that. */
static void note_use_of_perfmon(void)
{
    if (!variables()->uses_perfmon &&
        kernel(NR_MPROTECT, (long)variables(), sizeof(struct variables), PROT_READ_WRITE, 0) == 0)
        variables()->uses_perfmon = true;
}

/* Returns 0 unless `fd` is a socket. */
static uint64_t cookie_of(long fd)
{
    uint64_t cookie = 0;
    int size = sizeof(cookie);

    system_call(
        &(struct call){NR_GETSOCKOPT, {fd, SOL_SOCKET, SO_COOKIE, (long)&cookie, (long)&size}});
    return cookie;
}

/*
 * A signal fails a call with EINTR until the supervisor has picked it up, and the call is then made
 * again. On older kernels that can also happen after the call has taken effect, so signals are
 * blocked.
 */
static long trapped_call(const struct call *call)
{
    const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    long result = -EINTR;

    if (header.settings.blocks_signals)
        kernel(NR_SIGPROCMASK, SIG_SETMASK, (long)&all, (long)&mask, sizeof(mask));
    while (result == -EINTR)
        result = system_call(call);
    if (header.settings.blocks_signals)
        kernel(NR_SIGPROCMASK, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
    return result;
}

static long ask(enum help help, long a, long b, long c, long d)
{
    return trapped_call(&(struct call){HELP_CALL, {a, b, c, d, 0, (long)help}});
}

/* Returns what follows `prefix` in `path`, where any number of slashes stand for one; or NULL. */
static const char *after(const char *path, const char *prefix)
{
    for (; path != NULL && *prefix != '\0'; prefix++) {
        if (*path++ != *prefix)
            return NULL;
        while (*prefix == '/' && *path == '/')
            path++;
    }
    return path;
}

/* Makes a stat or access call again, on the supervisor's backing file. */
static long call_on_backing(struct call call, const struct hooked_call *hook, unsigned long fd)
{
    char path[] = "/proc/thread-self/fd/0000000000";
    char *end = path + sizeof("/proc/thread-self/fd/");

    for (unsigned long rest = fd / 10; rest > 0; rest /= 10)
        end++;
    *end = '\0';
    for (unsigned long rest = fd; end[-1] != '/'; rest /= 10)
        *--end = (char)('0' + rest % 10);
    call.args[hook->path] = (long)path;
    call.number = call.number == NR_LSTAT ? NR_STAT : call.number;
    if (hook->at_flags != 0)
        call.args[hook->at_flags] &= ~AT_SYMLINK_NOFOLLOW;

    const long result = system_call(&call);
    kernel(NR_CLOSE, (long)fd, 0, 0, 0);
    return result;
}

static bool is_named(const char *path, const char *name)
{
    const char *rest = after(path, name);

    return rest != NULL && *rest == '\0';
}

/* An old libpfm reads /proc/cpuinfo, and pfmon the maps of its target. */
static long replace_opened(const char *path, long fd, long flags)
{
    const bool is_cpuinfo = header.settings.needs_old_cpuinfo && is_named(path, "/proc/cpuinfo");
    const char *rest = after(path, "/proc/");

    while (rest != NULL && *rest >= '0' && *rest <= '9')
        rest++;
    if (!is_cpuinfo && !(variables()->uses_perfmon && is_named(rest, "/maps")))
        return fd;

    const long result = ask(HELP_REPLACE, (long)path, fd, flags, 0);
    if (result >= 0 || !is_cpuinfo)
        return fd;
    kernel(NR_CLOSE, fd, 0, 0, 0);
    return result;
}

static long hook_path(const struct call *call, const struct hooked_call *hook)
{
    const long result = system_call(call);
    const char *path = (const char *)call->args[hook->path];
    const long mode = call->args[hook->path + 1];

    if (result >= 0 && hook->kind == HOOK_KIND_OPEN)
        return replace_opened(path, result, mode);
    /* After these errors the kernel has read the path, so the pointer is good. */
    if (result != -ENOENT && result != -EACCES && result != -ENOTDIR && result != -EROFS)
        return result;

    const char *rest = after(path, "/sys/kernel/perfmon");
    if (rest == NULL || (*rest != '/' && *rest != '\0'))
        return result;
    note_use_of_perfmon();
    if (hook->kind == HOOK_KIND_OPEN)
        return ask(HELP_OPEN, (long)path, mode, 0, 0);

    const bool writes = hook->kind == HOOK_KIND_ACCESS && (mode & W_OK) != 0;
    const long fd = ask(HELP_OPEN, (long)path, O_CLOEXEC | (writes ? O_WRONLY : O_RDONLY), 0, 0);
    return fd < 0 ? fd : call_on_backing(*call, hook, (unsigned long)fd);
}

/* A context's descriptor is a socket, which the kernel does not map. */
static long hook_mmap(struct call call)
{
    long result = system_call(&call);
    if ((result != -ENODEV && result != -EPERM && result != -EACCES) ||
        cookie_of(call.args[4]) == 0)
        return result;

    const long buffer = ask(HELP_MAP, call.args[4], call.args[1], call.args[2], call.args[3]);
    if (buffer < 0)
        return buffer == -EBADF || buffer == -ENOSYS ? result : buffer;
    call.args[4] = buffer;
    call.args[5] = 0; /* perfmon2 ignored the offset */
    result = system_call(&call);
    kernel(NR_CLOSE, buffer, 0, 0, 0);
    return result;
}

/* A monitor that has waited for its target expects the end message and the samples to be there. */
static long hook_wait(const struct call *call, bool is_waitid)
{
    const long result = system_call(call);
    const int *info = (const int *)call->args[2];
    const long reported = !is_waitid ? result : result == 0 && info != NULL ? info[INFO_PID] : 0;

    if (reported > 0)
        ask(HELP_WAITED, reported, 0, 0, 0);
    return result;
}

static long hook_uname(const struct call *call)
{
    const long result = system_call(call);

    for (size_t i = 0; result == 0 && i < sizeof(OLD_RELEASE); i++)
        ((char *)call->args[0])[UNAME_RELEASE + i] = OLD_RELEASE[i];
    return result;
}

/* The supervisor may change the word that is about to be written, or that has been read. */
static long hook_ptrace(struct call call)
{
    if (call.args[0] != PTRACE_PEEKUSER && call.args[0] != PTRACE_PEEKTEXT) {
        ask(HELP_PTRACE, call.args[0], call.args[1], call.args[2], (long)&call.args[3]);
        return system_call(&call);
    }
    const long result = system_call(&call);
    if (result != (call.args[0] == PTRACE_PEEKUSER ? 0 : -EIO))
        return result;
    return ask(HELP_PTRACE, call.args[0], call.args[1], call.args[2], call.args[3]) > 0 ? 0
                                                                                        : result;
}

/* rdpmc faults, since the program has mapped no counter. Other faults are the program's own. */
static void on_fault(int signal, int *info, unsigned long *context)
{
    const uint8_t *code = (const uint8_t *)context[CONTEXT_IP];
    const struct signal_action *earlier = &variables()->earlier_action;
    uint64_t value = 0;

    if (info[INFO_CODE] == SI_KERNEL && code[0] == 0x0f && code[1] == 0x33 &&
        ask(HELP_RDPMC, (long)context[CONTEXT_CX], (long)&value, 0, 0) == 0) {
        context[CONTEXT_AX] = (uint32_t)value;
        context[CONTEXT_DX] = (uint32_t)(value >> 32);
        context[CONTEXT_IP] += 2;
    } else if ((uintptr_t)earlier->handler > 1) { /* neither SIG_DFL nor SIG_IGN */
        earlier->handler(signal, info, context);
    } else {
        kernel(NR_SIGACTION, signal, (long)earlier, 0, sizeof(uint64_t));
        kernel(NR_TKILL, kernel(NR_GETTID, 0, 0, 0, 0), signal, 0, 0);
    }
}

static void catch_rdpmc(void)
{
    /* A constant with addresses in it would need a relocation. */
    volatile struct signal_action action = {.flags = SA_FOR_RDPMC};

    action.handler = on_fault;
    action.restorer = return_from_signal;
    if (variables()->uses_perfmon && variables()->catches_rdpmc++ == 0)
        kernel(NR_SIGACTION, SIGSEGV, (long)&action, (long)&variables()->earlier_action,
               sizeof(uint64_t));
}

/* The kernel reads the new mask before it rejects the unknown way of changing it. */
static bool can_read(uintptr_t address)
{
    return address >= PAGE_SIZE && kernel(NR_SIGPROCMASK, -1, (long)(address - address % PAGE_SIZE),
                                          0, sizeof(uint64_t)) == -EINVAL;
}

static long digest_of(uintptr_t vector, unsigned count)
{
    const unsigned long size = (unsigned long)count * PMD_SIZE;
    const uintptr_t last = vector + size - 1;

    if (count == 0 || size > MAX_DIGESTED_SIZE || !can_read(vector) ||
        (last / PAGE_SIZE != vector / PAGE_SIZE && !can_read(last)))
        return 0;
    return (long)vector_digest((const void *)vector, size);
}

static long perfmon_call(struct call call, uint32_t offset)
{
    const struct injected_settings *settings = &header.settings;

    if (settings->is_refused)
        return -ENOSYS;
    note_use_of_perfmon();
    if (offset == 0 && settings->has_rdpmc)
        catch_rdpmc();
    if (ON(true, false) && offset != 0 && offset == settings->read_offset)
        call.args[DIGEST_ARGUMENT] = digest_of((uintptr_t)call.args[1], (unsigned)call.args[2]);
    if (offset == settings->load_offset)
        call.args[TID_ARGUMENT] = kernel(NR_GETTID, 0, 0, 0, 0);
    call.number = settings->first_help != 0 ? HELP_CALL : PERFMON_SYSCALL_BASE + (long)offset;
    call.args[5] = (long)((offset != 0 ? cookie_of(call.args[0]) << HELP_BITS : 0) +
                          settings->first_help + offset);

    /* After ERESTART, an overflow's handler has run as the signals were let in again. */
    long result = -ERESTART;
    while (result == -ERESTART)
        result = trapped_call(&call);
    return result;
}

/* Makes a call that is no perfmon call. Returns false to leave it to the call site. */
static bool make_hooked_call(const struct call *call, const struct hooked_call *hook, long *result)
{
    if (hook->kind >= HOOK_KIND_WAIT && !variables()->uses_perfmon)
        return false;
    switch ((enum hook_kind)hook->kind) {
    case HOOK_KIND_MMAP:
        if ((call->args[3] & MAP_ANONYMOUS) != 0)
            return false;
        *result = hook_mmap(*call);
        return true;
    case HOOK_KIND_WAIT:
    case HOOK_KIND_WAITID:
        *result = hook_wait(call, hook->kind == HOOK_KIND_WAITID);
        return true;
    case HOOK_KIND_EXEC: /* a late overflow's signal must arrive while its handler exists */
        ask(HELP_EXEC, 0, 0, 0, 0);
        return false;
    case HOOK_KIND_UNAME:
        if (header.settings.needs_old_uname)
            *result = hook_uname(call);
        return header.settings.needs_old_uname;
    case HOOK_KIND_PTRACE:
        if (call->args[0] != PTRACE_PEEKTEXT && call->args[0] != PTRACE_PEEKUSER &&
            call->args[0] != PTRACE_POKEUSER && call->args[0] != PTRACE_ATTACH &&
            call->args[0] != PTRACE_SEIZE)
            return false;
        *result = hook_ptrace(*call);
        return true;
    default:
        *result = hook_path(call, hook);
        return true;
    }
}

/* `caller` is 0 unless the call came through syscall(). A result replaces the call's number. */
bool dispatch(struct call *call, uintptr_t caller)
{
    const struct injected_settings *settings = &header.settings;
    const uint32_t number = (uint32_t)call->number;
    const bool is_old = caller != 0 && caller - settings->libpfm_start < settings->libpfm_size &&
                        number - settings->first_old_number < settings->old_numbers;

    if (is_old || number - PERFMON_SYSCALL_BASE < PERFMON_CALLS) {
        call->number = perfmon_call(
            *call, number - (is_old ? settings->first_old_number : PERFMON_SYSCALL_BASE));
        return true;
    }
    if (number == HELP_CALL && call->args[5] == HELP_PLAN)
        call->args[1] = (long)&header;

    const struct hooked_call *hook = hooked_call(number, ON(false, true));
    return hook != NULL && make_hooked_call(call, hook, &call->number);
}
