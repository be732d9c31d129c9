#include "worker.h"

#include "waiting.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define INHERITED_DESCRIPTORS 256
#define WARM_UP_ROUNDS        2

enum action {
    ACTION_CAUSE,
    ACTION_CALL,
    ACTION_EXEC,
};

struct order {
    enum action action;
    enum event event;
    uint64_t count;
    void (*function)(void *);
    void *argument;
};

static void exec_self(int socket)
{
    char number[16];

    snprintf(number, sizeof(number), "%d", socket);
    assert_ok(fcntl(socket, F_SETFD, 0));
    assert_ok(execl("/proc/self/exe", "worker", WORKER_OPTION, number, NULL));
}

/* Answers with its thread id: once at the start, and once for each order. */
static void serve(int socket)
{
    const pid_t tid = gettid();
    struct order order;

    while (TEMP_FAILURE_RETRY(send(socket, &tid, sizeof(tid), MSG_NOSIGNAL)) > 0 &&
           TEMP_FAILURE_RETRY(recv(socket, &order, sizeof(order), 0)) > 0) {
        if (order.action == ACTION_CAUSE)
            cause(order.event, order.count);
        else if (order.action == ACTION_CALL)
            order.function(order.argument);
        else
            exec_self(socket);
    }
}

void worker_resume_after_exec(const char *socket)
{
    workload_prepare();
    serve((int)strtol(socket, NULL, 10));
    _exit(0);
}

static void *serve_as_thread(void *socket)
{
    serve((int)(intptr_t)socket);
    close((int)(intptr_t)socket);
    return NULL;
}

static void serve_as_process(void *argument)
{
    const int socket = *(int *)argument;

    for (int fd = STDERR_FILENO + 1; fd < INHERITED_DESCRIPTORS; fd++)
        if (fd != socket)
            close(fd);
    serve(socket);
    /* AddressSanitizer's _exit takes page faults, which would be counted. */
    syscall(SYS_exit_group, 0);
}

static pid_t await_answer(const struct worker *worker)
{
    pid_t tid = 0;

    assert_int_equal(TEMP_FAILURE_RETRY(recv(worker->socket, &tid, sizeof(tid), 0)), sizeof(tid));
    return tid;
}

/* Takes the page faults of code that runs for the first time now, before anybody counts. */
static void warm_up(const struct worker *worker)
{
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
        worker_cause(worker, EVENT_A, 1);
        worker_cause(worker, EVENT_FAULTS, 1);
        worker_cause(worker, EVENT_CLOCK, 1);
    }
}

static struct worker start(bool is_thread)
{
    struct worker worker = {.is_thread = is_thread};
    int ends[2];

    workload_prepare();
    assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    worker.socket = ends[0];
    if (is_thread) {
        void *socket = (void *)(intptr_t)ends[1]; // NOLINT(performance-no-int-to-ptr)
        assert_int_equal(pthread_create(&worker.thread, NULL, serve_as_thread, socket), 0);
    } else {
        child_start(serve_as_process, &ends[1]);
        close(ends[1]);
    }
    worker.tid = await_answer(&worker);
    warm_up(&worker);
    return worker;
}

struct worker worker_process(void)
{
    return start(false);
}

struct worker worker_thread(void)
{
    return start(true);
}

static void give(const struct worker *worker, const struct order *order)
{
    assert_ok(TEMP_FAILURE_RETRY(send(worker->socket, order, sizeof(*order), MSG_NOSIGNAL)));
}

void worker_begin(const struct worker *worker, enum event event, uint64_t count)
{
    give(worker, &(struct order){.action = ACTION_CAUSE, .event = event, .count = count});
}

bool worker_is_done(const struct worker *worker)
{
    return poll(&(struct pollfd){.fd = worker->socket, .events = POLLIN}, 1, 0) > 0;
}

void worker_await(const struct worker *worker)
{
    await_answer(worker);
}

void worker_cause(const struct worker *worker, enum event event, uint64_t count)
{
    worker_begin(worker, event, count);
    worker_await(worker);
}

void worker_begin_call(const struct worker *worker, void (*function)(void *), void *argument)
{
    give(worker,
         &(struct order){.action = ACTION_CALL, .function = function, .argument = argument});
}

void worker_call(const struct worker *worker, void (*function)(void *), void *argument)
{
    worker_begin_call(worker, function, argument);
    worker_await(worker);
}

void worker_exec(const struct worker *worker)
{
    give(worker, &(struct order){.action = ACTION_EXEC});
    worker_await(worker);
    warm_up(worker);
}

void worker_exit(struct worker *worker)
{
    shutdown(worker->socket, SHUT_RDWR);
    close(worker->socket);
    worker->socket = -1;
    WAIT_UNTIL(thread_state(worker->tid) == (worker->is_thread ? 0 : 'Z'));
}

void worker_reap(const struct worker *worker)
{
    if (worker->is_thread)
        assert_int_equal(pthread_join(worker->thread, NULL), 0);
    else
        assert_child_succeeds(worker->tid);
}

void worker_end(struct worker *worker)
{
    worker_exit(worker);
    worker_reap(worker);
}

pid_t child_start(void (*function)(void *), void *argument)
{
    const pid_t child = (pid_t)assert_ok(fork());

    if (child == 0) {
        function(argument);
        _exit(0);
    }
    return child;
}

void assert_child_succeeds(pid_t child)
{
    int status = 0;

    assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    assert_int_equal(status, 0);
}

char thread_state(pid_t tid)
{
    char text[256];

    snprintf(text, sizeof(text), "/proc/%d/stat", tid);
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const ssize_t length = read(fd, text, sizeof(text));
    close(fd);
    const char *name_end = length > 0 ? memrchr(text, ')', (size_t)length) : NULL;
    if (name_end == NULL)
        return 0;
    return name_end[2];
}

void attach_and_wait(pid_t child)
{
    int status = 0;

    assert_ok(ptrace(PTRACE_ATTACH, child, NULL, NULL));
    assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)), child);
    assert_true(WIFSTOPPED(status));
}

void detach(pid_t child)
{
    assert_ok(ptrace(PTRACE_DETACH, child, NULL, NULL));
}
