/* Unloads a context when its target exits, and ends it when its last descriptor is closed. */
#include "engine/ops.h"

#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/slab.h"
#include "support/sys.h"

#include <poll.h>

static void unload_for_good(struct context *context)
{
    if (context->state != CONTEXT_UNLOADED) {
        if (!context->ever_started)
            log_warn("a context ended loaded but never started, so it counted nothing");
        driver_unload(context);
    }
    driver_release(context);
}

void teardown_follow_target(struct context *context, bool may_have_ended)
{
    if (!may_have_ended || context->target.has_ended || !driver_target_has_ended(context)) {
        driver_collect(context);
        return;
    }
    if (context->state == CONTEXT_UNLOADED) {
        driver_release(context);
        return;
    }

    context->target.has_ended = true;
    driver_turn_off(context);
    driver_check_target_end(context);
    /* perfmon2 would have held the target until each restart, so the monitor gets all its messages.
     */
    if (driver_block_was_fatal(context))
        context->pending_restarts = 0;
    teardown_leave(context);
}

/* The end message comes after those of the backlog, and pfmfs drains a buffer without any. */
static bool awaits_backlog(const struct context *context)
{
    if (!follows(context))
        return context->block_wanted && context->pending_restarts > 0;
    return context->state == CONTEXT_MASKED &&
           (context->pending_restarts > 0 ||
            (has_flag(context, CONTEXT_FL_SIDEBAND) && context->backlog.samples > 0));
}

int teardown_leave(struct context *context)
{
    const int result = driver_sync(context);

    if (!context->target.has_ended && !has_buffer(context))
        return result;

    const bool ends =
        context->target.has_ended && context->state != CONTEXT_UNLOADED && !awaits_backlog(context);
    if (ends) {
        unload_for_good(context);
        driver_sync(context);
    }
    overflow_show_unreplayed(context);
    if (ends && !is_self_loaded(context))
        context->notify->ended_at = loop_now();
    if (context->notify->ended_at != 0)
        message_try_end(context, driver_buffer_for_message(context));
    if (context->notify->ended_at != 0)
        driver_wake_at_next_tick(context);
    return result;
}

void teardown_end(struct context *context)
{
    struct notify_state *notify = context->notify;
    bool is_free = true;

    if (context->driver != NULL) {
        driver_enter(context);
        driver_close_if_stopped(context);
        unload_for_good(context);
        watch_send_last_values(context);
        watch_end(context);
        is_free = driver_destroy(context);
    }
    sets_delete_all(context);
    if (notify != NULL) {
        list_remove(&notify->muted_link);
        own_fd_close(&notify->image);
        own_fd_close(&notify->socket);
        slab_give(notify, sizeof(*notify));
    }
    table_give(context, is_free);
    if (table_count() == 0)
        slab_trim();
}

bool teardown_collect(struct context *context)
{
    const int events = sys_poll(context->notify->socket, 0, 0);
    const bool is_closed = events > 0 && (events & POLLHUP) != 0;

    if (is_closed)
        teardown_end(context);
    return is_closed;
}

static bool can_be_in_the_way(const struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++) {
        FOR_EACH_BIT (pmd, context->sets[i]->counted) {
            const enum host_event_kind kind = counter_of(context->sets[i], pmd)->kind;
            if (kind == HOST_EVENT_HARDWARE || kind == HOST_EVENT_BREAKPOINT)
                return true;
        }
    }
    return !has_flag(context, PFMC_FL_RELAXED);
}

void teardown_collect_neighbours(const struct context *context, const struct target *target)
{
    FOR_EACH_LINK (link, table_on_target(target->tid, target->cpu)) {
        struct context *other = OWNER_OF(link, struct context, by_target);
        if (other != context && other->target.tid == target->tid && can_be_in_the_way(other))
            teardown_collect(other);
    }
}
