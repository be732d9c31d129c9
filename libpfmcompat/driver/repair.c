/*
 * Hides a ptrace stop from the system call that it has interrupted. A stop fails a few calls with
 * EINTR, such as epoll_wait, and ends a long transfer early. The target is then made to transfer
 * the rest, and the call returns the sum.
 */
#include "driver/repair.h"

#include "support/sys.h"

#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <sys/wait.h>

BARE int repair_await_stop(pid_t tid)
{
    siginfo_t stop;

    /* With WNOWAIT, a signal that has stopped the target is delivered when the tracer exits. */
    stop.si_code = stop.si_status = 0;
    sys_bare(SYS_waitid, P_PID, tid, (long)&stop, WEXITED | WNOWAIT | __WALL, 0);
    if (stop.si_code == CLD_KILLED && stop.si_status == SIGKILL)
        return KILLED;
    return stop.si_code == CLD_TRAPPED ? stop.si_status : 0;
}

#ifdef __x86_64__
/* The kernel's own errno: make the system call again, unless a handler runs. */
#define ERESTARTNOHAND    514
#define CALL_STOP         (SIGTRAP | 0x80)
#define SYSCALL_SIZE      2
#define I386_CODE_SEGMENT 0x23
#define I386_SOCKETCALL   102
#define ARGUMENTS         4
/* The major number of /dev/zero and /dev/urandom, which fill any buffer unless interrupted. */
#define MEMORY_DEVICES 1

enum layout {
    BUFFER,    /* descriptor, address, size, flags */
    VECTOR,    /* descriptor, iovecs, their number */
    MESSAGE,   /* descriptor, msghdr, flags */
    SIZE_LAST, /* the kernel advances the offset itself */
    NO_FILE,   /* address, size, flags */
};

/* A call that goes on until it is done. Each pair of numbers is x86-64's and i386's. */
struct transfer {
    uint16_t numbers[2];
    uint16_t socketcall;
    enum layout layout;
    uint16_t for_rest[2];
};

#define WRITE                                                                                      \
    {                                                                                              \
        SYS_write, 4                                                                               \
    }
#define READ                                                                                       \
    {                                                                                              \
        SYS_read, 3                                                                                \
    }
#define SENDTO                                                                                     \
    {                                                                                              \
        SYS_sendto, 369                                                                            \
    }
#define RECVFROM                                                                                   \
    {                                                                                              \
        SYS_recvfrom, 371                                                                          \
    }

static const struct transfer TRANSFERS[] = {
    {WRITE, 0, BUFFER, WRITE},
    {{SYS_writev, 146}, 0, VECTOR, WRITE},
    {SENDTO, 9, BUFFER, SENDTO},
    {SENDTO, 11, BUFFER, SENDTO},
    {{SYS_sendmsg, 370}, 16, MESSAGE, SENDTO},
    {READ, 0, BUFFER, READ},
    {{SYS_readv, 145}, 0, VECTOR, READ},
    {RECVFROM, 10, BUFFER, RECVFROM},
    {RECVFROM, 12, BUFFER, RECVFROM},
    {{SYS_recvmsg, 372}, 17, MESSAGE, RECVFROM},
    {{SYS_sendfile, 187}, 0, SIZE_LAST, {SYS_sendfile, 187}},
    {{SYS_sendfile, 239}, 0, SIZE_LAST, {SYS_sendfile, 239}},
    {{SYS_getrandom, 355}, 0, NO_FILE, {SYS_getrandom, 355}},
};

struct repair {
    pid_t tid;
    bool is_i386;
    bool is_held;
    const struct transfer *transfer;
    uint64_t args[ARGUMENTS];
    struct user_regs_struct cut; /* rax is the sum so far */
};

/* The word at `index` of an array in the target's memory, or 0. */
static BARE uint64_t peek(const struct repair *repair, uint64_t array, uint64_t index)
{
    uint64_t word = 0;

    sys_bare(SYS_ptrace, PTRACE_PEEKDATA, repair->tid,
             (long)(array + index * (repair->is_i386 ? 4 : 8)), (long)&word, 0);
    return repair->is_i386 ? (uint32_t)word : word;
}

static BARE bool identify(struct repair *repair)
{
    const struct user_regs_struct *at = &repair->cut;
    const bool is_socketcall = repair->is_i386 && at->orig_rax == I386_SOCKETCALL;

    repair->args[0] = repair->is_i386 ? at->rbx : at->rdi;
    repair->args[1] = repair->is_i386 ? at->rcx : at->rsi;
    repair->args[2] = at->rdx;
    repair->args[3] = repair->is_i386 ? at->rsi : at->r10;
    for (unsigned i = 0; is_socketcall && i < ARGUMENTS; i++)
        repair->args[i] = peek(repair, at->rcx, i);
    for (size_t i = 0; i < COUNT_OF(TRANSFERS); i++) {
        repair->transfer = &TRANSFERS[i];
        if (is_socketcall ? at->rbx == TRANSFERS[i].socketcall
                          : at->orig_rax == TRANSFERS[i].numbers[repair->is_i386])
            return true;
    }
    return false;
}

static BARE uint64_t flags_of(const struct repair *repair)
{
    return repair->args[repair->transfer->layout == MESSAGE ? 2 : 3];
}

/* Most reads give only what there is, and more must not be added to that. */
static BARE bool wants_all(const struct repair *repair, pid_t pid)
{
    const unsigned number = repair->transfer->for_rest[0];
    if (number != SYS_read && number != SYS_recvfrom)
        return true;

    const long process = sys_bare(SYS_pidfd_open, pid, 0, 0, 0, 0);
    const long file = sys_bare(SYS_pidfd_getfd, process, (long)repair->args[0], 0, 0, 0);
    struct stat status;
    int type = 0;
    socklen_t size = sizeof(type);

    status.st_mode = 0;
    status.st_rdev = 0;
    sys_bare(SYS_fstat, file, (long)&status, 0, 0, 0);
    sys_bare(SYS_getsockopt, file, SOL_SOCKET, SO_TYPE, (long)&type, (long)&size);
    sys_bare(SYS_close, file, 0, 0, 0, 0);
    sys_bare(SYS_close, process, 0, 0, 0, 0);
    if (number == SYS_read)
        return S_ISCHR(status.st_mode) && status.st_rdev >> 8 == MEMORY_DEVICES;
    return type == SOCK_STREAM && (flags_of(repair) & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
}

static BARE bool run_to_next_call_stop(pid_t tid)
{
    return sys_bare(SYS_ptrace, PTRACE_SYSCALL, tid, 0, 0, 0) == 0 &&
           repair_await_stop(tid) == CALL_STOP;
}

/*
 * Has the target make one call for `size` bytes, and returns whether all were transferred. One of
 * the target's own signals ends the hold, and would have cut the transfer short too.
 */
static BARE bool call(struct repair *repair, uint64_t size, uint64_t a, uint64_t b, uint64_t c,
                      uint64_t d)
{
    struct user_regs_struct at = repair->cut;

    at.rax = repair->transfer->for_rest[repair->is_i386];
    at.rip -= SYSCALL_SIZE;
    *(repair->is_i386 ? &at.rbx : &at.rdi) = a;
    *(repair->is_i386 ? &at.rcx : &at.rsi) = b;
    at.rdx = c;
    *(repair->is_i386 ? &at.rsi : &at.r10) = d;
    *(repair->is_i386 ? &at.rdi : &at.r8) = 0;
    *(repair->is_i386 ? &at.rbp : &at.r9) = 0;
    sys_bare(SYS_ptrace, PTRACE_SETREGS, repair->tid, 0, (long)&at, 0);

    const bool has_entered = run_to_next_call_stop(repair->tid);
    repair->is_held = has_entered && run_to_next_call_stop(repair->tid);

    const bool has_moved =
        repair->is_held &&
        sys_bare(SYS_ptrace, PTRACE_GETREGS, repair->tid, 0, (long)&at, 0) == 0 && (int)at.rax > 0;
    repair->cut.rax += has_moved ? at.rax : 0;
    sys_bare(SYS_ptrace, PTRACE_SETREGS, repair->tid, 0, (long)&repair->cut, 0);
    return has_moved && at.rax == size;
}

static BARE void finish_vector(struct repair *repair, uint64_t vector, uint64_t count)
{
    uint64_t done = repair->cut.rax;

    for (uint64_t i = 0; i < count; i++) {
        const uint64_t size = peek(repair, vector, 2 * i + 1);
        if (done < size && !call(repair, size - done, repair->args[0],
                                 peek(repair, vector, 2 * i) + done, size - done, flags_of(repair)))
            return;
        done -= done < size ? done : size;
    }
}

static BARE void finish_transfer(struct repair *repair)
{
    const enum layout layout = repair->transfer->layout;
    const uint64_t *args = repair->args;
    const uint64_t done = repair->cut.rax;

    if (layout == VECTOR)
        finish_vector(repair, args[1], args[2]);
    else if (layout == MESSAGE)
        finish_vector(repair, peek(repair, args[1], 2), peek(repair, args[1], 3));
    else if (layout == BUFFER && done < args[2])
        call(repair, 0, args[0], args[1] + done, args[2] - done, args[3]);
    else if (layout == SIZE_LAST && done < args[3])
        call(repair, 0, args[0], args[1], args[2], args[3] - done);
    else if (layout == NO_FILE && done < args[1])
        call(repair, 0, args[0] + done, args[1] - done, args[2], 0);
}

BARE bool repair_interrupted_call(pid_t pid, pid_t tid, atomic_bool *is_transferring)
{
    struct repair repair = {.tid = tid, .is_held = true};

    if (sys_bare(SYS_ptrace, PTRACE_GETREGS, tid, 0, (long)&repair.cut, 0) < 0 ||
        (long)repair.cut.orig_rax < 0)
        return true;
    if ((long)repair.cut.rax == -EINTR)
        sys_bare(SYS_ptrace, PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
                 -ERESTARTNOHAND, 0);
    repair.is_i386 = repair.cut.cs == I386_CODE_SEGMENT;
    if (repair.cut.rax == 0 || repair.cut.rax > INT32_MAX || !identify(&repair) ||
        !wants_all(&repair, pid))
        return true;
    *is_transferring = true;
    finish_transfer(&repair);
    *is_transferring = false;
    return repair.is_held;
}
#else
BARE bool repair_interrupted_call(pid_t pid, pid_t tid, atomic_bool *is_transferring)
{
    (void)pid;
    (void)tid;
    (void)is_transferring;
    return true;
}
#endif
