/* Only the monitor can tell that PFM_FL_NOTIFY_BLOCK holds a thread, which is always freed. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void await_hold(int fd, pid_t target)
{
    next_message(fd, PFM_MSG_OVFL);
    WAIT_UNTIL(thread_state(target) == 't');
}

static int holding_context(const struct worker *worker)
{
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    worker_begin(worker, EVENT_A, SCENE_PERIOD + 1);
    await_hold(fd, worker->tid);
    return fd;
}

static void restart_and_end(int fd, struct worker *worker)
{
    assert_ok(pfm_restart(fd));
    worker_await(worker);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD - 1));
    close(fd);
    worker_end(worker);
}

static atomic_uint child_signals;
static atomic_int reaped;

static void reap(int signal)
{
    (void)signal;
    child_signals++;
    reaped = wait(NULL);
}

static void stop_then_work(void *unused)
{
    (void)unused;
    raise(SIGSTOP);
    cause(EVENT_A, 10 * SCENE_PERIOD);
}

static void work_at_a_byte(void *pipe_end)
{
    char byte;

    assert_int_equal(read(*(int *)pipe_end, &byte, 1), 1);
    cause(EVENT_A, 10 * SCENE_PERIOD);
}

static void serve_to_the_end(int fd)
{
    for (int i = 0; i < 10; i++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    next_message(fd, PFM_MSG_END);
}

CASE(a_textbook_sigchld_handler_hears_of_the_exit_alone)
{
    int go[2];

    need_breakpoints();
    assert_ok(pipe(go));
    handle_signal_restarting(SIGCHLD, reap);

    const pid_t child = child_start(work_at_a_byte, &go[0]);
    const int fd = notifying_context(child, PFM_FL_NOTIFY_BLOCK);
    assert_ok(write(go[1], "", 1));
    serve_to_the_end(fd);
    WAIT_UNTIL(reaped == child);
    assert_int_equal(child_signals, 1);
    close(fd);
    close(go[0]);
    close(go[1]);
}

static void *serve_in_thread(void *fd)
{
    serve_to_the_end(*(int *)fd);
    return NULL;
}

CASE(a_wait_for_every_kind_of_child_finds_the_target_alone)
{
    need_breakpoints();
    const pid_t child = child_start(stop_then_work, NULL);
    pthread_t server;
    int status = -1;

    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    int fd = notifying_context(child, PFM_FL_NOTIFY_BLOCK);
    assert_int_equal(pthread_create(&server, NULL, serve_in_thread, &fd), 0);
    assert_ok(kill(child, SIGCONT));
    assert_int_equal(waitpid(-1, &status, __WALL | WUNTRACED), child);
    assert_int_equal(status, 0);
    assert_errno(waitpid(-1, NULL, __WALL), ECHILD);
    pthread_join(server, NULL);
    close(fd);
}

static void hold_and_restart(void *worker)
{
    const int fd = holding_context(worker);

    sleep_ms(10);
    assert_ok(pfm_restart(fd));
}

CASE(the_targets_own_parent_sees_no_stop)
{
    need_breakpoints();
    struct worker job = worker_process();
    const pid_t monitor = child_start(hold_and_restart, &job);
    int status = -1;

    assert_int_equal(waitpid(-1, &status, WUNTRACED | WCONTINUED), monitor);
    assert_int_equal(status, 0);
    worker_await(&job);
    worker_end(&job);
}

static void lead_a_job(void *unused)
{
    (void)unused;
    assert_ok(setpgid(0, 0));
    assert_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

CASE(job_control_stops_and_continues_a_held_target)
{
    static const int STOPS[] = {SIGSTOP, SIGTSTP, SIGTTIN};

    for (size_t i = 0; i < COUNT_OF(STOPS); i++) {
        struct worker worker = worker_process();
        int status = 0;

        worker_call(&worker, lead_a_job, NULL);
        const int fd = holding_context(&worker);
        assert_ok(kill(worker.tid, STOPS[i]));
        assert_int_equal(waitpid(worker.tid, &status, WUNTRACED), worker.tid);
        assert_int_equal(WSTOPSIG(status), STOPS[i]);
        assert_ok(kill(worker.tid, SIGCONT));
        assert_int_equal(waitpid(worker.tid, &status, WCONTINUED), worker.tid);
        assert_true(WIFCONTINUED(status));
        WAIT_UNTIL(thread_state(worker.tid) == 't');
        restart_and_end(fd, &worker);
    }
}

CASE(a_restart_leaves_a_stopped_target_stopped)
{
    struct worker worker = worker_process();
    const int fd = holding_context(&worker);

    assert_ok(kill(worker.tid, SIGSTOP));
    assert_ok(pfm_restart(fd));
    assert_int_equal(waitpid(worker.tid, NULL, WUNTRACED), worker.tid);
    sleep_ms(10);
    assert_int_equal(thread_state(worker.tid), 'T');
    assert_ok(kill(worker.tid, SIGCONT));
    worker_await(&worker);
    close(fd);
    worker_end(&worker);
}

static int to_launcher[2], from_launcher[2];

static void report_after_work(void *go)
{
    char byte;

    work_at_a_byte(go);
    assert_int_equal(read(*(int *)go, &byte, 1), 1);
    assert_ok(write(from_launcher[1], "", 1));
}

/* Leaves a program in the background of a job of its own, and exits at a byte. */
static void launch(void *go)
{
    char byte;

    lead_a_job(NULL);
    const pid_t target = child_start(report_after_work, go);
    assert_ok(write(from_launcher[1], &target, sizeof(target)));
    assert_int_equal(read(to_launcher[0], &byte, 1), 1);
}

static void hold_while_orphaned(void *unused)
{
    int go[2];
    pid_t target = 0;
    char byte;

    (void)unused;
    assert_ok(setsid()); /* so that the target's next parent is outside its session */
    assert_ok(pipe(go));
    assert_ok(pipe(to_launcher));
    assert_ok(pipe(from_launcher));

    const pid_t launcher = child_start(launch, &go[0]);
    close(from_launcher[1]);
    assert_int_equal(read(from_launcher[0], &target, sizeof(target)), sizeof(target));

    const int fd = notifying_context(target, PFM_FL_NOTIFY_BLOCK);
    assert_ok(write(go[1], "", 1));
    WAIT_UNTIL(thread_state(target) == 't');
    assert_ok(write(to_launcher[1], "", 1));
    assert_child_succeeds(launcher);
    assert_ok(write(go[1], "", 1));
    serve_to_the_end(fd);
    assert_int_equal(read(from_launcher[0], &byte, 1), 1);
}

/* The kernel sends SIGHUP to a process group that is orphaned while a member is stopped. */
CASE(a_held_target_survives_the_orphaning_of_its_group)
{
    need_breakpoints();
    assert_child_succeeds(child_start(hold_while_orphaned, NULL));
}

static void hold_and_change_user(void *worker)
{
    const int fd = holding_context(worker);

    become_unprivileged();
    assert_ok(pfm_restart(fd));
    worker_await(worker);
}

static void change_user_and_hold(void *argument)
{
    const struct worker *worker = argument;
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    become_unprivileged();
    worker_begin(worker, EVENT_A, 10 * SCENE_PERIOD);
    for (int i = 0; i < 10; i++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    worker_await(worker);
}

CASE(a_monitor_that_changes_user_still_releases_its_target)
{
    if (geteuid() != 0)
        skip_because("only root can become another user");
    need_breakpoints();
    struct worker worker = worker_process();

    assert_child_succeeds(child_start(hold_and_change_user, &worker));
    worker_cause(&worker, EVENT_A, 1);
    worker_end(&worker);
    worker = worker_process();
    assert_child_succeeds(child_start(change_user_and_hold, &worker));
    worker_end(&worker);
}

static void serve_without_proc(void *argument)
{
    const struct worker *worker = argument;
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    assert_ok(chroot("/usr"));
    /* A second for each restart would be past the case's time limit. */
    worker_begin(worker, EVENT_A, 100 * SCENE_PERIOD + 1);
    for (int i = 0; i < 100; i++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    worker_await(worker);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD - 1));
}

CASE(a_monitor_without_proc_blocks_and_releases_its_target)
{
    if (geteuid() != 0)
        skip_because("only root can change its root directory");
    need_breakpoints();
    struct worker worker = worker_process();

    assert_child_succeeds(child_start(serve_without_proc, &worker));
    worker_end(&worker);
}

#define LONG_WRITE ((size_t)1 << 20)

static int channel[2];

static void overflow_and_await_input(void *unused)
{
    struct epoll_event event = {.events = EPOLLIN};
    const int epoll = (int)assert_ok(epoll_create1(0));

    (void)unused;
    assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, channel[0], &event));
    cause(EVENT_A, SCENE_PERIOD + 1);
    assert_int_equal(epoll_wait(epoll, &event, 1, -1), 1);
    close(epoll);
}

CASE(a_held_targets_epoll_wait_does_not_fail)
{
    need_repaired_calls();
    assert_ok(pipe(channel));
    struct worker worker = worker_thread();
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);

    worker_begin_call(&worker, overflow_and_await_input, NULL);
    await_hold(fd, worker.tid);
    assert_ok(pfm_restart(fd));
    WAIT_UNTIL(thread_state(worker.tid) == 'S');
    assert_ok(write(channel[1], "", 1));
    worker_await(&worker);
    close(fd);
    worker_end(&worker);
    close(channel[0]);
    close(channel[1]);
}

enum transfer {
    WRITE,
    WRITEV,
    SEND,
    SENDMSG,
    SENDFILE,
    RECV,
    RECVMSG,
    READ_ZERO,
    GETRANDOM
};

static enum transfer transfer;
static int source;

static ssize_t transfer_all(char *bytes)
{
    struct iovec parts[] = {{bytes, 3},
                            {bytes + 3, LONG_WRITE / 2},
                            {bytes, 0},
                            {bytes + 3 + LONG_WRITE / 2, LONG_WRITE / 2 - 3}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};

    switch (transfer) {
    case WRITE:
        return write(channel[1], bytes, LONG_WRITE);
    case WRITEV:
        return writev(channel[1], parts, COUNT_OF(parts));
    case SEND:
        return send(channel[1], bytes, LONG_WRITE, 0);
    case SENDMSG:
        return sendmsg(channel[1], &message, 0);
    case SENDFILE:
        return sendfile(channel[1], source, &(off_t){0}, LONG_WRITE);
    case RECV:
        return recv(channel[1], bytes, LONG_WRITE, MSG_WAITALL);
    case RECVMSG:
        return recvmsg(channel[1], &message, MSG_WAITALL);
    case READ_ZERO:
        return read(source, bytes, LONG_WRITE);
    default:
        return getrandom(bytes, LONG_WRITE, 0);
    }
}

static void overflow_and_transfer(void *bytes)
{
    cause(EVENT_A, SCENE_PERIOD + 1);
    assert_int_equal(transfer_all(bytes), LONG_WRITE);
}

static void assert_transfers_are_whole(int fd, struct worker *worker, char *sent, char *received)
{
    const bool receives = transfer == RECV || transfer == RECVMSG;
    const size_t head = receives ? 100 : 0;

    for (unsigned round = 0; round < number_from_environment("TEST_ROUNDS", 10); round++) {
        memset(received, 0, LONG_WRITE);
        write_pmd(fd, sampling_pmd(0, SCENE_PERIOD));
        assert_int_equal(write(channel[0], sent, head), head);
        worker_begin_call(worker, overflow_and_transfer, transfer >= RECV ? received : sent);
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
        if (receives)
            assert_ok(write(channel[0], sent + head, LONG_WRITE - head));
        else if (transfer < RECV)
            assert_ok(recv(channel[0], received, LONG_WRITE, MSG_WAITALL));
        worker_await(worker);
        assert_true(transfer > RECVMSG || memcmp(sent, received, LONG_WRITE) == 0);
    }
}

CASE(a_blocking_targets_long_transfer_is_not_cut_short)
{
    need_repaired_calls();

    char *sent = malloc(2 * LONG_WRITE);

    for (size_t i = 0; i < LONG_WRITE; i++)
        sent[i] = (char)(i % 251);
    assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, channel));

    const int file = (int)assert_ok(memfd_create("sent", 0));
    const int zero = (int)assert_ok(open("/dev/zero", O_RDONLY));
    struct worker worker = worker_thread();
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);

    assert_int_equal(write(file, sent, LONG_WRITE), LONG_WRITE);
    for (transfer = WRITE; transfer <= GETRANDOM; transfer++) {
        source = transfer == SENDFILE ? file : zero;
        assert_transfers_are_whole(fd, &worker, sent, sent + LONG_WRITE);
    }
    close(fd);
    worker_end(&worker);
    close(channel[0]);
    close(channel[1]);
    close(file);
    close(zero);
    free(sent);
}

CASE(a_killed_target_that_could_not_be_held_ends_its_context_with_no_restart)
{
    need_ptrace();
    struct worker worker = worker_process();

    assert_ok(ptrace(PTRACE_SEIZE, worker.tid, NULL, NULL));

    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);
    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    assert_ok(kill(worker.tid, SIGKILL));
    next_message(fd, PFM_MSG_END);
    assert_ok(waitpid(worker.tid, NULL, 0));
    close(worker.socket);
    close(fd);
}

CASE(the_targets_tracer_sees_no_stop_and_no_signal)
{
    need_ptrace();
    struct worker worker = worker_process();

    assert_ok(ptrace(PTRACE_SEIZE, worker.tid, NULL, NULL));
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);
    worker_begin(&worker, EVENT_A, SCENE_PERIOD + 1);
    next_message(fd, PFM_MSG_OVFL);
    WAIT_UNTIL(worker_is_done(&worker));
    assert_int_equal(waitpid(-1, NULL, WNOHANG | WUNTRACED | __WALL), 0);
    restart_and_end(fd, &worker);
}
