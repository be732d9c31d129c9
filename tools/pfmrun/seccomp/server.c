/* The server thread takes each trapped call to the code that answers it. */
#include "injected/injected.h"
#include "seccomp/seccomp.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/proc.h"
#include "support/settings.h"
#include "support/sys.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS      SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

_Static_assert(HELP_PERFMON + 16 * ABI_GENERATIONS <= 1 << HELP_BITS, "each ABI needs its codes");

static int start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run, argument);

    if (error == 0)
        pthread_detach(thread);
    return -error;
}

/* A perfmon call comes by its own number, or from the injected hooks with its ABI. */
struct perfmon_call {
    enum abi_id abi;
    unsigned offset;
    bool is_admitted;
};

static unsigned help_of(const struct request *request)
{
    const struct seccomp_data *call = &request->notification.data;

    return call->nr == HELP_CALL ? (unsigned)call->args[5] % (1U << HELP_BITS) : HELP_PERFMON;
}

static struct perfmon_call perfmon_call_of(const struct request *request)
{
    const unsigned code = help_of(request) - HELP_PERFMON;

    if (request->notification.data.nr == HELP_CALL && code / 16 < ABI_GENERATIONS)
        return (struct perfmon_call){(enum abi_id)(code / 16), code % 16, true};
    return (struct perfmon_call){
        settings()->abi, (unsigned)request->notification.data.nr - PERFMON_SYSCALL_BASE, false};
}

static int make_call(struct request *request, struct perfmon_call call)
{
    uint64_t args[FRONTEND_ARGUMENTS];

    memcpy(args, request->notification.data.args, sizeof(args));
    return frontend_call(&request->frontend, call.abi, call.offset, args);
}

static void serve_resolved(struct request *request)
{
    if (help_of(request) == HELP_MAP) {
        request_answer(request, request->failure < 0 ? request->failure : help_map(request));
        return;
    }
    const struct perfmon_call call = perfmon_call_of(request);
    const bool is_load = call.offset == (call.abi == ABI_V3 ? V3_ATTACH : V2_LOAD_CONTEXT);
    /* A thread that knows itself by the same id has the supervisor's pid namespace. */
    const bool is_same_id = call.is_admitted && request->notification.data.args[TID_ARGUMENT] ==
                                                    (uint64_t)request->frontend.tid;
    const int admitted = is_load && !is_same_id ? admit_load(request->frontend.tid) : 0;

    request->only_reads = call.offset == (call.abi == ABI_V3 ? V3_READ : V2_READ_PMDS);
    if (request->only_reads && call.is_admitted && call.abi != ABI_V3 && !request->is_i386)
        request->digest = request->notification.data.args[DIGEST_ARGUMENT];
    request_answer(request, admitted < 0 ? admitted : make_call(request, call));
}

static void *serve_aside(void *request)
{
    serve_resolved(request);
    free(request);
    return NULL;
}

/* Has a thread of its own `run` with a copy of the request. */
static void hand_to_thread(struct request *request, void *(*run)(void *))
{
    struct request *copy = malloc(sizeof(*copy));

    if (copy != NULL) {
        *copy = *request;
        if (start_thread(run, copy) == 0)
            return;
    }
    free(copy);
    request_answer(request, log_error(ENOMEM, "pfmrun cannot start a thread for a call: free some "
                                              "memory, or raise ulimit -u"));
}

/* An engine in another process may be stopped, or be waiting for the supervisor. */
static void serve_context_call(struct request *request)
{
    if (request->handle.remote_fd < 0)
        serve_resolved(request);
    else
        hand_to_thread(request, serve_aside);
}

/* Tries each way in which the supervisor reaches into a caller. */
static int probe(struct request *request)
{
    const __u64 *args = request->notification.data.args;
    int fd = -1;
    const ssize_t size = request_read(request, &fd, args[1], sizeof(fd));

    if (size < 0)
        return (int)size;

    uint64_t inode = 0;
    int result = fd == (int)args[0] ? request_identify(request) : -ESRCH;
    if (result < 0 || (result = proc_read_socket_inode(request->frontend.tid, fd, &inode)) < 0)
        return result;
    if (inode == 0)
        return -ESRCH;

    const int copy = sys_copy_fd(request->frontend.pid, fd);
    if (copy < 0)
        return copy;
    close(copy);
    return 0;
}

static int create(struct request *request, struct perfmon_call call)
{
    const int admitted = call.is_admitted ? 0 : admit_creation(request->frontend.tid);
    if (admitted < 0)
        return admitted;

    const int identified = request_identify(request);
    if (identified < 0)
        return process_refuse(request->frontend.tid, -identified);
    return request_is_waiting(request) ? make_call(request, call) : -ESRCH;
}

static void serve_request(struct request *request)
{
    const int number = request->notification.data.nr;
    const unsigned help = help_of(request);

    if (number < PERFMON_SYSCALL_BASE) {
        inject_at_start(request);
    } else if (number == PROBE_CALL) {
        request_answer(request, -probe(request));
    } else if (help == HELP_BARE_EXEC) {
        hand_to_thread(request, bare_serve);
    } else if (help < HELP_PERFMON && help != HELP_MAP) {
        request_answer(request, help_serve(request, help));
    } else if (request_answer_again(request)) {
        return;
    } else if (help != HELP_MAP &&
               perfmon_call_of(request).offset == 0) { /* every ABI's creation */
        request_answer(request, create(request, perfmon_call_of(request)));
    } else {
        request_resolve(request, (int)request->notification.data.args[0]);
        serve_context_call(request);
    }
}

static void *serve(void *argument)
{
    const int listener = (int)(intptr_t)argument;

    engine_block_signals_for_good();
    for (;;) {
        struct request request;
        const int received = request_receive(listener, &request);

        if (received == -ENOENT && (sys_poll(listener, POLLIN, 0) & POLLHUP) != 0)
            return NULL;
        if (received == -ENOENT || received == -EINTR)
            continue;
        if (received < 0)
            fail_with(-received, "a trapped call cannot be received");
        serve_request(&request);
    }
}

int server_start(int listener)
{
    /* While this stays open, the kernel need not make its inode anew for each check of rights. */
    open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
    /* From Linux 6.6 this flag keeps caller and server on one CPU, which is several times as fast.
     */
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    return start_thread(serve, (void *)(intptr_t)listener);
}
