/* Does the work that no call asks for: on the service thread, and in an overflow's signal. */
#include "engine/ops.h"

#include "remote/server.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/loop.h"

#include <sys/epoll.h>

static void collect_in_handler(pid_t tid, uint64_t repeated_ip)
{
    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid == tid)
            driver_serve_in_handler(context, repeated_ip);
    }
}

static void serve_deadline(struct context *context, uint64_t now)
{
    driver_enter(context);
    teardown_follow_target(context, driver_expire(context, now));
    teardown_leave(context);
}

/* Returns true if a request has been taken, which is then answered without the lock. */
static bool serve_context(struct context *context, enum watch_source source, uint32_t events,
                          struct remote_request *request)
{
    if (source == WATCH_TARGET) {
        driver_enter(context);
        teardown_follow_target(context, events != EPOLLIN || driver_watches_pidfd(context));
        teardown_leave(context);
        return false;
    }

    const int fd = source == WATCH_SOCKET ? context->notify->socket : context->notify->watcher;
    if (fd < 0)
        return false;
    if ((events & EPOLLHUP) != 0) {
        if (source == WATCH_SOCKET)
            teardown_end(context);
        else
            watch_drop_pfmfs(context);
        return false;
    }
    if ((events & EPOLLRDHUP) != 0) /* the program has called shutdown */
        loop_mute(fd, watch_key(context, source));
    if (!remote_receive(fd, request))
        return false;
    if (source == WATCH_PFMFS)
        request->caller.fd = -1;
    return true;
}

static void answer(context_id id, struct remote_request *request)
{
    const int checked = remote_unpack(request);

    request->call.sender = &request->user;
    remote_answer(request,
                  checked < 0 ? checked : engine_try_call(id, &request->caller, &request->call));
}

static void serve(uint64_t key, uint32_t events)
{
    const context_id id = key / WATCH_SOURCES;
    const enum watch_source source = (enum watch_source)(key % WATCH_SOURCES);
    struct remote_request request;
    bool has_request = false;

    engine_lock_blocked();
    struct context *context = table_find_id(id);
    if (context != NULL)
        has_request = serve_context(context, source, events, &request);
    if (key == LOOP_KEY_SIGNAL)
        driver_wake_quiet(false);
    if (key == LOOP_KEY_TIMER)
        driver_find_due(serve_deadline);
    engine_unlock_blocked();

    if (has_request) {
        log_silence_errors(source == WATCH_PFMFS);
        answer(id, &request);
        log_silence_errors(false);
    }
}

void service_prepare(void)
{
    loop_prepare(serve);
    handler_prepare(collect_in_handler);
}
