/* The server thread takes each trapped call to the code that answers it. */
#include "seccomp/seccomp.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/proc.h"
#include "support/settings.h"
#include "support/sys.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS      SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

static int start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run, argument);

    if (error == 0)
        pthread_detach(thread);
    return -error;
}

static bool is_v3(void)
{
    return settings()->abi == ABI_V3;
}

static int make_call(struct request *request, unsigned number)
{
    uint64_t args[FRONTEND_ARGUMENTS];

    memcpy(args, request->notification.data.args, sizeof(args));
    return frontend_call(&request->frontend, settings()->abi, number, args);
}

static unsigned number_of(const struct request *request)
{
    return (unsigned)request->notification.data.nr - PERFMON_SYSCALL_BASE;
}

static void serve_resolved(struct request *request)
{
    if (filter_classify(&request->notification.data).trap == TRAP_MMAP) {
        mapping_serve(request);
        return;
    }
    const unsigned number = number_of(request);
    const bool is_load = number == (is_v3() ? V3_ATTACH : V2_LOAD_CONTEXT);
    const int admitted = is_load ? admit_load(request->frontend.tid) : 0;

    request_answer(request, admitted < 0 ? admitted : make_call(request, number));
}

static void *serve_aside(void *request)
{
    serve_resolved(request);
    free(request);
    return NULL;
}

/* An engine in another process may be stopped, or be waiting for the supervisor. */
static void serve_context_call(struct request *request)
{
    if (request->handle.remote_fd < 0) {
        serve_resolved(request);
        return;
    }
    struct request *copy = malloc(sizeof(*copy));
    if (copy != NULL) {
        *copy = *request;
        if (start_thread(serve_aside, copy) == 0)
            return;
    }
    free(copy);
    request_answer(request,
                   log_error(ENOMEM, "pfmrun cannot start a thread for a call on a context "
                                     "of another process: free some memory, or raise ulimit -u"));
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

static int create(struct request *request)
{
    const int admitted = admit_creation(request->frontend.tid);

    if (admitted < 0)
        return admitted;

    const int identified = request_identify(request);
    if (identified < 0)
        return process_refuse(request->frontend.tid, -identified);
    return request_is_waiting(request) ? make_call(request, V2_CREATE_CONTEXT) : -ESRCH;
}

static void serve_perfmon(struct request *request)
{
    if (request->notification.data.nr == PROBE_CALL) {
        request_answer(request, -probe(request));
    } else if (number_of(request) == V2_CREATE_CONTEXT) { /* and V3_CREATE */
        request_answer(request, create(request));
    } else {
        request_resolve(request, (int)request->notification.data.args[0]);
        serve_context_call(request);
    }
}

static void serve_mmap(struct request *request)
{
    const int fd = (int)request->notification.data.args[MMAP_DESCRIPTOR_ARGUMENT];
    const int result = request_resolve(request, fd);

    if (result == 0)
        serve_context_call(request);
    else if (result == -EBADF)
        request_pass_on(request);
    else
        request_answer(request, result);
}

/* An exec resets the handlers, so a signal that is late for its overflow must arrive first. */
static void serve_exec(struct request *request)
{
    if (engine_before_exec(request->frontend.tid) && proc_has_handler_to_run(request->frontend.tid))
        request_answer(request, -ERESTARTNOINTR);
    else
        request_pass_on(request);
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

        const struct trapped_call call = filter_classify(&request.notification.data);
        if (call.trap == TRAP_PERFMON)
            serve_perfmon(&request);
        else if (call.trap == TRAP_MMAP)
            serve_mmap(&request);
        else if (call.trap == TRAP_EXEC)
            serve_exec(&request);
        else
            files_serve(&request, call);
    }
}

static int served_listener;

/* Until a call has been picked up, an overflow's signal would fail the call with EINTR. */
static void spare_waiting_call(void)
{
    request_await_pickup(served_listener);
}

int server_start(int listener)
{
    served_listener = listener;
    engine_call_before_messages(spare_waiting_call);
    /* From Linux 6.6 this flag keeps caller and server on one CPU, which is several times as fast.
     */
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    return start_thread(serve, (void *)(intptr_t)listener);
}
