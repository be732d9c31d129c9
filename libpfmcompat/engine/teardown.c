#include "engine/lifetime.h"

#include "engine/buffer.h"
#include "engine/counting.h"
#include "engine/forking.h"
#include "engine/group.h"
#include "engine/loading.h"
#include "engine/service.h"
#include "engine/sets.h"
#include "engine/table.h"
#include "engine/target.h"
#include "remote/announce.h"
#include "remote/server.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/packet.h"
#include "support/settings.h"
#include "support/sys.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

uint8_t pmd_slots[REGMASK_BITS];

static void prepare_once(void)
{
    uint8_t slot = 0;

    FOR_EACH_BIT (pmd, pmu_registers()->pmds)
        pmd_slots[pmd] = slot++;
    forking_watch();
}

static int prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int result = pmu_prepare();

    if (result == 0)
        pthread_once(&once, prepare_once);
    return result;
}

int engine_available(regmask *pmcs, regmask *pmds)
{
    const int result = prepare();

    *pmcs = result == 0 ? pmu_registers()->pmcs : 0;
    *pmds = result == 0 ? pmu_registers()->pmds : 0;
    return result;
}

static int set_flags(struct context *context, uint32_t flags)
{
    if ((flags & PFM_FL_SYSTEM_WIDE) != 0 && (flags & PFM_FL_NOTIFY_BLOCK) != 0)
        return log_error(EINVAL,
                         "a system-wide context cannot have PFM_FL_NOTIFY_BLOCK: a CPU cannot "
                         "be made to wait");
    context->flags = flags | (settings()->relaxed ? PFMC_FL_RELAXED : 0);
    return 0;
}

int64_t lifetime_set_flags(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    if (context->state != CONTEXT_UNLOADED)
        return log_error(EBUSY, "the flags of a loaded context cannot change: unload it first");
    return set_flags(context, (uint32_t)call->arg);
}

void lifetime_drop_watcher(struct context *context)
{
    service_unwatch(context->watcher);
    own_fd_close(&context->watcher);
}

/* A program runs as well without pfmfs, so nothing here is an error. */
static void offer_to_pfmfs(struct context *context, pid_t service)
{
    int link[PACKET_FDS];

    if (!announce_is_wanted() ||
        SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, link) < 0)
        return;
    context->watcher = own_fd_adopt(link[1], OWN_FD_CLOSE_ON_EXEC);
    if (remote_prepare(link[0], context->watcher, service) < 0 ||
        service_watch(context, SOURCE_WATCHER, context->watcher) < 0 ||
        !announce_link(link[0], context->creator))
        lifetime_drop_watcher(context);
    SYS(close, link[0]);
}

void lifetime_end(struct context *context)
{
    context_enter(context);
    loading_end(context);
    group_reclaim(context, true);
    sets_destroy_all(context);
    buffer_destroy(&context->buffer);
    lifetime_drop_watcher(context);
    service_unwatch(context->socket);
    own_fd_close(&context->socket);
    table_give(context);
    service_release();
}

bool lifetime_collect(struct context *context)
{
    const int events = sys_poll(context->socket, 0, 0);
    const bool is_closed = events > 0 && (events & POLLHUP) != 0;

    if (is_closed)
        lifetime_end(context);
    return is_closed;
}

void engine_collect(context_id id)
{
    sigset_t mask;

    engine_lock(&mask);
    struct context *context = table_find_id(id);
    if (context != NULL)
        lifetime_collect(context);
    engine_unlock(&mask);
}

static int furnish(struct context *context, const struct caller *caller,
                   const struct creation *creation)
{
    context->creator = caller->pid;
    context->holder = (struct holder){caller->pid, -1};
    context->target = NO_TARGET;
    context->watcher = -1;
    context->buffer.memfd = -1;
    context->hold.rescue = -1;

    int result = set_flags(context, creation->flags);
    if (result == 0 && (result = sets_define(context, &(pfarg_setdesc_t){0})) == 0 &&
        (result = buffer_replace(&context->buffer, &creation->buffer)) == 0)
        result = service_watch(context, SOURCE_SOCKET, context->socket);
    return result;
}

static int create(const struct caller *caller, const struct creation *creation, pid_t service,
                  context_id *id)
{
    int ends[PACKET_FDS];
    int result = SYS_INT(socketpair, AF_UNIX, SOCK_SEQPACKET, 0L, ends);
    if (result < 0)
        return own_fd_refuse(-result, "a context");

    struct context *context = table_take(sys_socket_inode(ends[0]));
    if (context == NULL) {
        packet_close(ends);
        return -ENOMEM;
    }
    /* Closing our end at exec would raise the program's signal, and kill it. */
    context->socket = own_fd_adopt(ends[1], OWN_FD_KEEP_ON_EXEC);
    if ((result = furnish(context, caller, creation)) < 0 ||
        (result = remote_prepare(ends[0], context->socket, service)) < 0) {
        SYS(close, ends[0]);
        lifetime_end(context);
        return result;
    }
    offer_to_pfmfs(context, service);
    *id = context->id;
    return ends[0];
}

int engine_create(const struct caller *caller, const struct creation *creation, context_id *id)
{
    sigset_t mask;
    int result = prepare();
    if (result < 0)
        return result;

    engine_lock(&mask);
    if ((result = service_start()) > 0 && (result = create(caller, creation, result, id)) < 0)
        service_release();
    engine_unlock(&mask);
    return result;
}
