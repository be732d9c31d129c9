/*
 * Maps a buffer's memfd in place of the context's socket. A notification cannot change a call's
 * arguments, so the thread is traced and repeats its system call instruction: for mmap and close.
 */
#include "seccomp/seccomp.h"

#include "support/log.h"
#include "support/sys.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

/* syscall and int $0x80 have this size. The i386 vDSO returns behind an int $0x80 too. */
#define INSTRUCTION_SIZE 2
#define SYSCALL_STOP     (SIGTRAP | 0x80)
#define I386_CLOSE       6

pthread_mutex_t mapping_trace_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracee {
    pid_t tid;
    bool is_i386;
    struct user_regs_struct registers; /* on return from the program's own call */
};

/* Returns the stop's signal and event, or -1 for a dead thread, which is left uncollected. */
static int wait_for_stop(pid_t tid)
{
    const int options = __WALL | __WNOTHREAD | WSTOPPED;
    siginfo_t report = {0};

    if (waitid(P_PID, (id_t)tid, &report, options | WEXITED | WNOWAIT) < 0 ||
        report.si_code != CLD_TRAPPED || waitid(P_PID, (id_t)tid, &report, options | WNOHANG) < 0)
        return -1;
    return report.si_pid == tid ? report.si_status : -1;
}

/* Returns the signal that a stop holds back, or 0. */
static long signal_of(int stop)
{
    return stop >> 8 == 0 ? stop : 0;
}

static bool run_to_syscall_stop(pid_t tid)
{
    for (long signal = 0;;) {
        if (ptrace(PTRACE_SYSCALL, tid, NULL, signal) < 0)
            return false;

        const int stop = wait_for_stop(tid);
        if (stop < 0 || stop == SYSCALL_STOP)
            return stop == SYSCALL_STOP;
        /* SIGSTOP cannot be masked. It is passed on, and takes effect after the detach. */
        signal = signal_of(stop);
    }
}

static void set_arguments(struct user_regs_struct *registers, bool is_i386, const __u64 args[6])
{
    *(is_i386 ? &registers->rbx : &registers->rdi) = args[0];
    *(is_i386 ? &registers->rcx : &registers->rsi) = args[1];
    registers->rdx = args[2];
    *(is_i386 ? &registers->rsi : &registers->r10) = args[3];
    *(is_i386 ? &registers->rdi : &registers->r8) = args[4];
    *(is_i386 ? &registers->rbp : &registers->r9) = args[5];
}

static bool run_call(const struct tracee *tracee, int number, const __u64 args[6], __u64 *result)
{
    struct user_regs_struct registers = tracee->registers;

    registers.rip -= INSTRUCTION_SIZE;
    registers.rax = (unsigned)number;
    set_arguments(&registers, tracee->is_i386, args);
    if (ptrace(PTRACE_SETREGS, tracee->tid, NULL, &registers) < 0)
        return false;
    for (int stops = 0; stops < 2; stops++) /* the entry and the exit */
        if (!run_to_syscall_stop(tracee->tid))
            return false;
    if (ptrace(PTRACE_GETREGS, tracee->tid, NULL, &registers) < 0)
        return false;
    *result = registers.rax;
    return true;
}

/* A step fails only if the thread has been killed. `their_memfd` may be a negative errno. */
static void map_in_stopped_thread(const struct request *request, int their_memfd)
{
    const uint64_t all_signals = UINT64_MAX;
    struct tracee tracee = {.tid = request->frontend.tid, .is_i386 = request->is_i386};
    struct seccomp_data call = request->notification.data;
    uint64_t mask = 0;
    __u64 address = (__u64)their_memfd;
    __u64 closed = 0;

    if (ptrace(PTRACE_GETREGS, tracee.tid, NULL, &tracee.registers) < 0 ||
        ptrace(PTRACE_GETSIGMASK, tracee.tid, sizeof(mask), &mask) < 0 ||
        ptrace(PTRACE_SETSIGMASK, tracee.tid, sizeof(mask), &all_signals) < 0)
        return;
    tracee.registers.orig_rax = UINT64_MAX; /* the kernel must not restart the program's call */

    call.args[3] |= MAP_DENYWRITE; /* which the kernel ignores, and the filter lets through */
    call.args[MMAP_DESCRIPTOR_ARGUMENT] = (__u64)their_memfd;
    call.args[5] = 0; /* perfmon2 ignored the offset */
    if (their_memfd >= 0 && !(run_call(&tracee, call.nr, call.args, &address) &&
                              run_call(&tracee, tracee.is_i386 ? I386_CLOSE : SYS_close,
                                       (__u64[6]){(__u64)their_memfd}, &closed)))
        return;

    tracee.registers.rax = address;
    ptrace(PTRACE_SETREGS, tracee.tid, NULL, &tracee.registers);
    ptrace(PTRACE_SETSIGMASK, tracee.tid, sizeof(mask), &mask);
    ptrace(PTRACE_DETACH, tracee.tid, NULL, NULL);
}

static void map_by_tracing(struct request *request, int memfd)
{
    const pid_t tid = request->frontend.tid;

    if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) < 0) {
        request_answer(request,
                       log_error(ENODEV,
                                 "the sampling buffer of a static or i386 program is mapped with a "
                                 "moment of ptrace, which gave %s for thread %d: run it without a "
                                 "debugger or strace, and where ptrace is allowed",
                                 text_errno(errno), tid));
        return;
    }

    /* If the caller was killed before the seize, its id may be another thread's. */
    const bool holds_caller = request_is_waiting(request);
    const int their_memfd = request_give(request, memfd, true);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    request_answer(request, -ENODEV);

    const int stop = wait_for_stop(tid);
    if (stop >= 0 && holds_caller)
        map_in_stopped_thread(request, their_memfd);
    else if (stop >= 0)
        ptrace(PTRACE_DETACH, tid, NULL, signal_of(stop));
}

void mapping_serve(struct request *request)
{
    const __u64 *args = request->notification.data.args;
    const int memfd =
        frontend_buffer_to_map(&request->frontend, request->fd, args[1], (int)args[2]);

    if (memfd < 0) {
        request_answer(request, memfd);
        return;
    }
    pthread_mutex_lock(&mapping_trace_lock);
    map_by_tracing(request, memfd);
    pthread_mutex_unlock(&mapping_trace_lock);
    close(memfd);
}
