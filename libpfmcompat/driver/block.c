#include "engine/hold.h"

#include "engine/relay.h"
#include "engine/table.h"
#include "support/own_fd.h"
#include "support/packet.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/socket.h>

/* A SIGSTOP that has not arrived by then was undone by somebody else. */
#define PATIENCE_NS NS_PER_S
#define QUICK_LOOKS 4
#define LOOK_NS     (20 * NS_PER_US)

static _Atomic pid_t continued[4096];

static _Atomic pid_t *slot_of(pid_t pid)
{
    return &continued[(size_t)pid % COUNT_OF(continued)];
}

bool hold_has_continued(pid_t pid)
{
    return *slot_of(pid) == pid;
}

void hold_forget_continued(pid_t pid)
{
    atomic_compare_exchange_strong(slot_of(pid), &pid, 0);
}

static int continue_at_close(int fd, pid_t pid)
{
    int result = SYS_INT(fcntl, fd, F_SETOWN, (long)pid);

    if (result == 0)
        result = SYS_INT(fcntl, fd, F_SETSIG, (long)SIGCONT);
    return result < 0 ? result : SYS_INT(fcntl, fd, F_SETFL, (long)O_ASYNC);
}

static void disarm_and_close(const int pipe_ends[PACKET_FDS])
{
    for (size_t i = 0; i < PACKET_FDS; i++)
        SYS(fcntl, pipe_ends[i], F_SETFL, 0L);
    packet_close(pipe_ends);
}

/*
 * Closing one end of a pipe signals the other's owner. Inside a socket the ends close after every
 * descriptor of a dying process, so no SIGSTOP from a perf event can follow.
 */
int hold_prepare(struct context *context)
{
    if (!has_flag(context, PFM_FL_NOTIFY_BLOCK) || context->target.in_this_process)
        return 0;

    int ends[PACKET_FDS] = {-1, -1};
    int sockets[PACKET_FDS] = {-1, -1};
    int result = SYS_INT(pipe2, ends, O_CLOEXEC);
    if (result == 0)
        result = SYS_INT(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, sockets);
    for (size_t i = 0; result == 0 && i < PACKET_FDS; i++)
        result = continue_at_close(ends[i], context->target.pid);
    if (result == 0)
        result = packet_send(sockets[0], "", 1, ends);
    if (result < 0) {
        disarm_and_close(ends);
        packet_close(sockets);
        return own_fd_refuse(-result, "releasing a blocked target");
    }
    packet_close(ends);
    SYS(close, sockets[0]);
    context->hold.rescue = own_fd_adopt(sockets[1], OWN_FD_CLOSE_ON_EXEC);
    return 0;
}

static void drop_rescue(struct hold *hold)
{
    int ends[PACKET_FDS];
    char byte;

    if (hold->rescue >= 0 && packet_receive(hold->rescue, &byte, 1, ends) >= 0)
        disarm_and_close(ends);
    own_fd_close(&hold->rescue);
}

enum neighbours {
    NEIGHBOURS_AGREE,
    NEIGHBOURS_UNDECIDED, /* a sample waits that may call for holding */
    NEIGHBOURS_HOLD,
};

/* SIGCONT continues every thread, whichever context stopped it. */
static enum neighbours ask_neighbours(const struct context *context)
{
    enum neighbours answer = NEIGHBOURS_AGREE;

    FOR_EACH_LINK (link, table_on_process(context->target.pid)) {
        struct context *other = OWNER_OF(link, struct context, by_process);
        if (other->target.pid != context->target.pid || !has_flag(other, PFM_FL_NOTIFY_BLOCK))
            continue;
        if (other->hold.wanted)
            return NEIGHBOURS_HOLD;
        if (other->running != NULL && ring_has_records(&other->target.ring))
            answer = NEIGHBOURS_UNDECIDED;
    }
    return answer;
}

static void send_continue(const struct context *context, const struct thread_status *status)
{
    const pid_t pid = context->target.pid;

    /*
     * Ours go to the thread, so this is somebody else's, whose SIGCONT will end both stops. If we
     * continued and stopped it again, that SIGCONT could come in between and be lost.
     */
    if ((status->process_pending & SIGNAL_BIT(SIGSTOP)) == 0) {
        *slot_of(pid) = pid;
        SYS(kill, pid, SIGCONT);
    }
    FOR_EACH_LINK (link, table_on_process(pid)) {
        struct context *other = OWNER_OF(link, struct context, by_process);
        if (other->target.pid == pid)
            other->hold.stopped = false;
    }
}

/* The sample is seen before its SIGSTOP is raised, and a SIGCONT sent too early does nothing. */
static bool try_release(struct context *context, bool is_last_try)
{
    struct thread_status status = {0};

    proc_thread_status(context->target.tid, &status);
    if (!proc_is_stopped(&status) && !proc_has_exited(&status) && !is_last_try)
        return false;

    const enum neighbours answer = ask_neighbours(context);
    if (answer == NEIGHBOURS_UNDECIDED && !is_last_try)
        return false;
    if (answer != NEIGHBOURS_HOLD)
        send_continue(context, &status);
    context->hold.stopped = false;
    return true;
}

static void release(struct context *context)
{
    struct hold *hold = &context->hold;
    const uint64_t now = sys_now_ns();
    const int looks = hold->overdue_at == 0 ? QUICK_LOOKS : 1;

    if (hold->overdue_at == 0)
        hold->overdue_at = now + PATIENCE_NS;
    for (int look = 1; !try_release(context, now >= hold->overdue_at) && look < looks; look++)
        sys_sleep(LOOK_NS);
}

/* The kernel's signal may have gone with another sample, or been undone by our last SIGCONT. */
static void confirm(struct context *context)
{
    const struct target *target = &context->target;
    struct thread_status status;

    context->hold.confirmed = true;
    if (target->in_this_process) {
        const int signal = context->hold.parked ? 0 : relay_signal();
        if (signal != 0)
            SYS(tgkill, target->pid, target->tid, signal);
        return;
    }
    if (proc_thread_status(target->tid, &status) < 0 || !proc_is_stopped(&status))
        SYS(tgkill, target->pid, target->tid, SIGSTOP);
    context->hold.stopped = true;
}

void hold_follow(struct context *context)
{
    struct hold *hold = &context->hold;

    if (!hold->wanted) {
        hold->confirmed = false;
        relay_release(context);
    } else if (!hold->confirmed) {
        confirm(context);
    }
    if (hold->stopped && !hold->wanted)
        release(context);
    if (!hold->stopped || hold->wanted)
        hold->overdue_at = 0;
}

void hold_end(struct context *context)
{
    struct hold *hold = &context->hold;
    struct thread_status status;

    hold->wanted = false;
    hold->stopped &= !context->target.ended || proc_thread_lives_on(context->target.tid);
    /* No other context's samples can be taken meanwhile, so do not wait for their verdict. */
    for (hold_follow(context); hold->stopped; hold_follow(context)) {
        if (proc_thread_status(context->target.tid, &status) < 0 || proc_is_stopped(&status))
            try_release(context, true);
        else
            sys_sleep(LOOK_NS);
    }
    drop_rescue(hold);
}
