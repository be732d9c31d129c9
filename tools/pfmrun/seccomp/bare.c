/*
 * Injects the hooks into a program with no C library. Such a program sets up no thread pointer, so
 * the filter would not stop it before its first look at sysfs. A thread of the supervisor therefore
 * traces it through its exec, and leaves before its first instruction.
 */
#include "seccomp/inject.h"

#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#define CALL_STOP         (SIGTRAP | 0x80)
#define EXEC_STOP         (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define I386_CODE_SEGMENT 0x23
#define I386_MMAP2        192

pthread_mutex_t bare_wait_lock = PTHREAD_MUTEX_INITIALIZER;

/* Returns the next stop's code, or -ESRCH at the thread's end, which is left for its parent. */
static int next_stop(pid_t tid)
{
    siginfo_t info = {0};

    while (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) < 0)
        if (errno != EINTR)
            return -ESRCH;
    return info.si_code == CLD_TRAPPED ? info.si_status : -ESRCH;
}

/* Runs the thread to the next edge of a system call, or to its exec. Signals are passed on. */
static int step(pid_t tid, struct user_regs_struct *registers)
{
    int stop = 0;

    do {
        if (SYS(ptrace, (long)PTRACE_SYSCALL, (long)tid, 0L, stop < NSIG ? (long)stop : 0L) < 0)
            return -ESRCH;
        stop = next_stop(tid);
    } while (stop >= 0 && stop != CALL_STOP && stop != EXEC_STOP);
    return SYS(ptrace, (long)PTRACE_GETREGS, (long)tid, 0L, registers) < 0 ? -ESRCH : stop;
}

/* Leaves the thread at the end of its exec, and says whether that has succeeded. */
static bool run_through_exec(pid_t tid, struct user_regs_struct *registers)
{
    int stop = next_stop(tid);

    while (stop >= 0 && (stop = step(tid, registers)) == CALL_STOP)
        if ((registers->orig_rax == SYS_execve || registers->orig_rax == SYS_execveat) &&
            registers->rax != (uint64_t)-ENOSYS)
            return false;
    return stop == EXEC_STOP && step(tid, registers) == CALL_STOP;
}

/* Has the program map the plan's place, by the system call instruction of its first site. */
static int map_place(const struct plan *plan, const struct user_regs_struct *at_start)
{
    struct user_regs_struct call = *at_start;

    call.rip = plan->sites[0].address + plan->sites[0].size;
    call.rax = plan->is_i386 ? I386_MMAP2 : SYS_mmap;
    *(plan->is_i386 ? &call.rbx : &call.rdi) = plan->place;
    *(plan->is_i386 ? &call.rcx : &call.rsi) = INJECTED_SIZE;
    call.rdx = PROT_READ | PROT_EXEC;
    *(plan->is_i386 ? &call.rsi : &call.r10) = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (SYS(ptrace, (long)PTRACE_SETREGS, (long)plan->tid, 0L, &call) < 0 ||
        step(plan->tid, &call) < 0 || step(plan->tid, &call) < 0 ||
        SYS(ptrace, (long)PTRACE_SETREGS, (long)plan->tid, 0L, at_start) < 0)
        return -ESRCH;
    return (plan->is_i386 ? (uint32_t)call.rax : call.rax) == plan->place ? 0 : -ENOMEM;
}

static int inject_stopped(pid_t tid, const struct user_regs_struct *registers)
{
    const struct request program = {.frontend.tid = tid,
                                    .is_i386 = registers->cs == I386_CODE_SEGMENT};
    struct plan plan;
    int result = plan_make(&plan, &program, 0);

    if (result < 0 || plan.site_count == 0 || (result = map_place(&plan, registers)) < 0)
        return result;

    const int memory = SYS_INT(openat, AT_FDCWD, process_path(tid, "mem").text, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return memory;
    result = inject_write(memory, &plan);
    close(memory);
    return result;
}

void *bare_serve(void *argument)
{
    struct request *request = argument;
    const pid_t tid = request->frontend.tid;
    struct user_regs_struct registers;

    pthread_mutex_lock(&bare_wait_lock);

    /* Another thread would lose its id in the exec. */
    const bool is_traced = request_identify(request) == 0 && request->frontend.pid == tid &&
                           request_is_waiting(request) &&
                           SYS(ptrace, (long)PTRACE_SEIZE, (long)tid, 0L,
                               (long)(PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD)) == 0;
    if (is_traced)
        SYS(ptrace, (long)PTRACE_INTERRUPT, (long)tid, 0L, 0L);
    else
        log_warn("process %d starts a program with no C library, which cannot map a buffer or see "
                 "/sys/kernel/perfmon unless pfmrun can trace its start: run it with no debugger",
                 tid);
    request_answer(request, 0);
    free(request);

    const int result =
        is_traced && run_through_exec(tid, &registers) ? inject_stopped(tid, &registers) : 0;
    if (result < 0 && result != -ESRCH)
        inject_explain(tid, -result);
    SYS(ptrace, (long)PTRACE_DETACH, (long)tid, 0L, 0L);
    pthread_mutex_unlock(&bare_wait_lock);
    return NULL;
}
