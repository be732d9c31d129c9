/* Hosts that would run into the engine's thread, signal or tracer, while their totals stay exact.
 */
#include "stress.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define WRITE_SIZE ((size_t)256 << 10)

static int data[2], orders[2];
static char bytes[WRITE_SIZE];
static atomic_bool is_over;

static unsigned rounds(void)
{
    return stress_size(100, 5000);
}

/* No call here is made again, as none would have failed or returned early on perfmon2. */
static void serve_orders(void *unused)
{
    struct epoll_event event = {.events = EPOLLIN};
    const int epoll = (int)assert_ok(epoll_create1(0));
    struct dice dice = dice_for(1);

    (void)unused;
    assert_ok(epoll_ctl(epoll, EPOLL_CTL_ADD, orders[0], &event));
    for (unsigned round = 0; round < rounds(); round++) {
        assert_int_equal(epoll_wait(epoll, &event, 1, -1), 1);
        assert_int_equal(read(orders[0], bytes, 1), 1);
        cause(EVENT_A, SCENE_PERIOD);
        assert_int_equal(write(data[1], bytes, WRITE_SIZE), WRITE_SIZE);
        cause(EVENT_B, 1);
        assert_ok(usleep(roll(&dice, 0, 100)));
    }
}

static void *give_orders(void *unused)
{
    for (unsigned round = 0; round < rounds(); round++) {
        assert_ok(write(orders[1], "", 1));
        for (size_t left = WRITE_SIZE; left > 0;)
            left -= (size_t)assert_ok(read(data[0], bytes, left));
    }
    return unused;
}

/* Restarts each overflow after a random delay, and returns their number at the end message. */
static unsigned monitor_to_the_end(int fd)
{
    struct dice dice = dice_for(2);
    pfarg_msg_t message;

    for (unsigned overflows = 0;; overflows++) {
        assert_int_equal(read(fd, &message, sizeof(message)), sizeof(message));
        if (message.type == PFM_MSG_END)
            return overflows;
        if (roll(&dice, 0, 1) == 0)
            sleep_us(roll(&dice, 0, 500));
        assert_ok(pfm_restart(fd));
    }
}

static atomic_uint child_signals;
static atomic_int child_status = -1;

static void reap(int signal)
{
    int status = -1;

    (void)signal;
    child_signals++;
    wait(&status);
    child_status = status;
}

CASE_WITH(a_blocking_server_and_its_parents_sigchld_handler_notice_nothing, .seconds = 120)
{
    pthread_t client;

    need_breakpoints();
    assert_ok(pipe(data));
    assert_ok(pipe(orders));
    handle_signal_restarting(SIGCHLD, reap);

    const int fd = notifying_context(child_start(serve_orders, NULL), PFM_FL_NOTIFY_BLOCK);
    assert_int_equal(pthread_create(&client, NULL, give_orders, NULL), 0);
    assert_int_equal(monitor_to_the_end(fd), rounds());
    WAIT_UNTIL(child_status != -1);
    assert_int_equal(child_status, 0);
    assert_int_equal(child_signals, 1);
    assert_int_equal(pmd_value(fd, 1), rounds());
    pthread_join(client, NULL);
    close(fd);
    for (int end = 0; end < 2; end++) {
        close(data[end]);
        close(orders[end]);
    }
}

static void work_until_told(void *unused)
{
    (void)unused;
    assert_int_equal(read(orders[0], bytes, 1), 1);
    cause(EVENT_A, (uint64_t)rounds() * SCENE_PERIOD);
    assert_int_equal(read(orders[0], bytes, 1), 1);
}

static void *act_as_shell(void *argument)
{
    const pid_t job = *(pid_t *)argument;
    struct dice dice = dice_for(3);

    for (unsigned round = 0; round < rounds() / 5; round++) {
        int status = 0;

        sleep_us(roll(&dice, 0, 1000));
        assert_ok(kill(job, SIGSTOP));
        assert_int_equal(waitpid(-1, &status, WUNTRACED | __WALL), job);
        assert_int_equal(status, W_STOPCODE(SIGSTOP));
        assert_ok(kill(job, SIGCONT));
    }
    assert_ok(write(orders[1], "", 1));
    return NULL;
}

CASE_WITH(a_shell_stops_and_continues_a_blocking_job, .seconds = 120)
{
    pthread_t shell;

    need_breakpoints();
    assert_ok(pipe(orders));

    pid_t job = child_start(work_until_told, NULL);
    const int fd = notifying_context(job, PFM_FL_NOTIFY_BLOCK);
    assert_ok(write(orders[1], "", 1));
    assert_int_equal(pthread_create(&shell, NULL, act_as_shell, &job), 0);
    assert_int_equal(monitor_to_the_end(fd), rounds());
    pthread_join(shell, NULL);
    assert_child_succeeds(job);
    close(fd);
    close(orders[0]);
    close(orders[1]);
}

CASE_WITH(a_daemon_with_locked_memory_finds_nothing_on_its_signalfd, .seconds = 120)
{
    struct dice dice = dice_for(4);
    sigset_t all;

    sigfillset(&all);
    assert_ok(sigprocmask(SIG_BLOCK, &all, NULL));
    if (geteuid() == 0)
        assert_ok(mlockall(MCL_FUTURE));

    const int signals = (int)assert_ok(signalfd(-1, &all, 0));
    const int fd = notifying_context(gettid(), 0);
    for (unsigned round = 0; round < rounds() / 5; round++) {
        struct pollfd sources[] = {{signals, POLLIN, 0}, {fd, POLLIN, 0}};

        sleep_us(roll(&dice, 0, 6000)); /* about the time in which a ring turns quiet */
        cause(EVENT_A, SCENE_PERIOD);
        assert_int_equal(poll(sources, 2, -1), 1);
        assert_int_equal(sources[0].revents, 0);
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
    close(signals);
}

static int context;
static atomic_uint handled;

static void restart(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)interrupted;
    assert_int_equal(info->si_fd, context);
    assert_true(has_message(context));
    next_message(context, PFM_MSG_OVFL);
    assert_ok(pfm_restart(context));
    handled++;
}

static void *install_again_and_again(void *signal)
{
    struct dice dice = dice_for(5);

    while (!is_over) {
        const struct sigaction action = {
            .sa_sigaction = restart, .sa_flags = SA_SIGINFO | (roll(&dice, 0, 1) ? SA_ONSTACK : 0)};
        struct sigaction old;

        assert_ok(sigaction(*(int *)signal, &action, &old));
        assert_true(old.sa_sigaction == restart);
        sleep_us(roll(&dice, 0, 100));
    }
    return NULL;
}

static void sample_self(int signal, void (*disturb)(void))
{
    struct dice dice = dice_for(6);
    uint64_t events = 0;

    context = notifying_context(gettid(), 0);
    handled = 0;
    request_signal(context, getpid(), signal);
    for (unsigned round = 0; round < rounds(); round++) {
        const unsigned more = roll(&dice, 1, 10 * SCENE_PERIOD);

        cause(EVENT_A, more);
        cause(EVENT_B, more);
        events += more;
        if (disturb != NULL)
            disturb();
    }
    assert_ok(pfm_stop(context));
    assert_int_equal(pmd_value(context, 1), events);
    assert_int_equal(handled, events / SCENE_PERIOD);
    close(context);
}

CASE_WITH(a_runtime_installs_its_handler_again_and_again_on_either_stack, .seconds = 120)
{
    stack_t before;

    assert_ok(sigaltstack(&(stack_t){.ss_sp = bytes, .ss_size = sizeof(bytes)}, &before));
    for (int i = 0; i < 2; i++) {
        int signal = i == 0 ? SIGIO : SIGRTMIN;
        pthread_t installer;

        is_over = false;
        handle_signal(signal, restart);
        assert_int_equal(pthread_create(&installer, NULL, install_again_and_again, &signal), 0);
        sample_self(signal, NULL);
        is_over = true;
        pthread_join(installer, NULL);
    }
    assert_ok(sigaltstack(&before, NULL));
}

static int mount_namespace;

static void join_namespace(void)
{
    assert_ok(setns(mount_namespace, CLONE_NEWNS));
}

CASE_WITH(a_container_runtime_joins_namespaces_while_it_samples_itself, .seconds = 120)
{
    mount_namespace = (int)assert_ok(open("/proc/self/ns/mnt", O_RDONLY));
    if (setns(mount_namespace, CLONE_NEWNS) < 0)
        skip_because("only root can join a mount namespace");
    handle_signal(SIGIO, restart);
    sample_self(SIGIO, join_namespace);
    close(mount_namespace);
}
