/*
 * Hands a context to the service thread when it first needs that: to sample, to switch sets by
 * time, to see another thread's exit, or to answer another process.
 */
#include "engine/ops.h"

#include "remote/announce.h"
#include "remote/server.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <sys/socket.h>

void watch_mark(struct context *context)
{
    const int user_fd = driver_is_served(context) ? user_fd_borrow(context) : -1;

    if (user_fd < 0)
        return;
    remote_prepare(user_fd, context->notify->socket, loop_thread());
    user_fd_return(context, user_fd);
}

int watch_begin(struct context *context, int user_fd)
{
    if (driver_is_served(context))
        return 0;

    int result = loop_acquire();
    if (result < 0)
        return result;
    if (user_fd >= 0)
        result = remote_prepare(user_fd, context->notify->socket, loop_thread());
    if (result < 0 ||
        (result = loop_watch(context->notify->socket, watch_key(context, WATCH_SOCKET))) < 0) {
        loop_release();
        return result;
    }
    driver_serve_as(context, watch_key(context, WATCH_TARGET));
    if (user_fd < 0)
        watch_mark(context);
    return 0;
}

/* pfmfs keeps showing these to whoever has the context's files open. */
void watch_send_last_values(struct context *context)
{
    if (context->notify->watcher < 0)
        return;

    const int64_t rows = op_list_pmds(context, NULL, &(struct call){0});
    const size_t size = sizeof(struct context_status) + (size_t)rows;
    struct context_status *packet = rows >= 0 ? sys_map_memory(size) : NULL;
    if (packet == NULL)
        return;
    op_status(context, NULL, &(struct call){.data = packet, .size = sizeof(*packet)});
    if (op_list_pmds(context, NULL, &(struct call){.data = packet + 1, .size = (size_t)rows}) ==
        rows)
        SYS(sendto, context->notify->watcher, packet, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);
    sys_unmap(packet, size);
}

static void leave_pfmfs(struct context *context)
{
    if (context->notify->watcher < 0)
        return;
    driver_enter(context);
    watch_send_last_values(context);
    watch_drop_pfmfs(context);
}

static __attribute__((destructor)) void leave_pfmfs_at_exit(void)
{
    sigset_t mask;

    if (loop_users() == 0 || table_process() != getpid())
        return;
    engine_lock(&mask);
    log_silence_errors(true);
    table_for_each(leave_pfmfs);
    log_silence_errors(false);
    engine_unlock(&mask);
}

void watch_drop_pfmfs(struct context *context)
{
    loop_unwatch(context->notify->watcher);
    own_fd_close(&context->notify->watcher);
}

void watch_end(struct context *context)
{
    watch_drop_pfmfs(context);
    if (!driver_is_served(context))
        return;
    loop_unwatch(context->notify->socket);
    loop_release();
}

/* A program runs as well without pfmfs, so nothing here is an error. */
void watch_offer_to_pfmfs(struct context *context, int user_fd)
{
    struct notify_state *notify = context->notify;
    int link[PACKET_FDS];

    if (!announce_is_wanted() || watch_begin(context, user_fd) < 0 ||
        SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, link) < 0)
        return;
    notify->watcher = own_fd_adopt(link[1]);
    /* The link closes at exec, so pfmfs needs no thread's id to see that the engine has gone. */
    if (remote_prepare(link[0], notify->watcher, getpid()) < 0 ||
        loop_watch(notify->watcher, watch_key(context, WATCH_PFMFS)) < 0 ||
        !announce_link(link[0], notify->creator))
        watch_drop_pfmfs(context);
    SYS(close, link[0]);
}
