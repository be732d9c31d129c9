#include "sandbox.h"

#include "kernel/kernel.h"
#include "remote/announce.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic pid_t target;

static bool is_own_thread(long tid)
{
    return tid > 0 && tgkill(getpid(), (pid_t)tid, 0) == 0;
}

static bool is_another_process(const char *path)
{
    return strncmp(path, "/proc/", 6) == 0 && isdigit((unsigned char)path[6]) &&
           !is_own_thread(strtol(path + 6, NULL, 10));
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
long __real_syscall(long number, ...);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    const bool names_process =
        number == SYS_kill || number == SYS_tgkill || number == SYS_pidfd_open;

    check(number != SYS_perf_event_open);
    if ((names_process && !is_own_thread((pid_t)a)) ||
        (number == SYS_openat && is_another_process((const char *)b))) { // NOLINT(performance-*)
        errno = names_process ? ESRCH : ENOENT;
        return -1;
    }
    return __real_syscall(number, a, b, c, d, e, f);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void *be_target(void *unused)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    target = gettid();
    for (;;)
        pause();
    return unused;
}

static int raise_no_signal(int fd, pid_t tid, int signal)
{
    (void)fd, (void)tid, (void)signal;
    return 0;
}

void sandbox_enter(const struct scripted_machine *machine)
{
    static struct kernel_ops operations;
    pthread_t thread;

    if (target != 0)
        return;
    unsetenv("PFMCOMPAT_MAP");
    setenv("PFMCOMPAT_LOG", "quiet", 0);
    announce_disable();
    scripted_use(machine)->capable = true;
    operations = *kernel;
    operations.signal_samples = raise_no_signal;
    kernel = &operations;
    check(pthread_create(&thread, NULL, be_target, NULL) == 0);
    while (target == 0)
        sched_yield();
}

pid_t sandbox_target(void)
{
    return target;
}

void sandbox_work(unsigned steps)
{
    SCRIPTED_RUN(.tid = target, .steps = steps, .software_events = steps / 4, .ip = 0x401000);
}

int64_t sandbox_call(context_id id, enum call_op op, void *data, size_t size)
{
    return engine_call(id, &(struct caller){gettid(), getpid(), -1},
                       &(struct call){.op = op, .data = data, .size = size});
}

void sandbox_check(context_id id)
{
    static uint64_t copy[1 << 17];
    const pfm_dfl_smpl_hdr_t *header = (const void *)copy;
    struct context_status status;
    uint64_t entries = 0;

    check(sandbox_call(id, CALL_STATUS, &status, sizeof(status)) == 0);
    check(status.state <= CONTEXT_MASKED && status.buffer_used <= status.buffer.size);

    const int64_t size = sandbox_call(id, CALL_COPY_BUFFER, copy, sizeof(copy));
    check((size < 0) == (status.buffer.format == BUFFER_NONE));
    if (size < 0 || size > (int64_t)sizeof(copy))
        return;

    pfmc_iter_t it = pfmc_iter_buffer(header);
    while (pfmc_iter_next(&it) != NULL)
        entries++;
    check(it.left == 0 && entries == header->hdr_count);
}

void sandbox_close(int fd, context_id id)
{
    close(fd);
    /* The service thread may hold a copy for a moment. */
    for (engine_collect(id); engine_has(id); engine_collect(id))
        sched_yield();
    check(scripted_open_events() == 0 && scripted_mapped_pages() == 0);
}
