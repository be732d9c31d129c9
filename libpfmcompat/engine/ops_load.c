#include "engine/loading.h"

#include "engine/arming.h"
#include "engine/counting.h"
#include "engine/group.h"
#include "engine/hold.h"
#include "engine/identity.h"
#include "engine/lifetime.h"
#include "engine/messages.h"
#include "engine/reading.h"
#include "engine/sets.h"
#include "engine/table.h"
#include "engine/target.h"
#include "engine/timer.h"
#include "support/log.h"
#include "support/proc.h"

#include <errno.h>

static bool same_target(const struct target *a, const struct target *b)
{
    return a->tid == b->tid && a->cpu == b->cpu;
}

static int check_exclusion(const struct context *context, const struct target *target)
{
    if (has_flag(context, PFMC_FL_RELAXED))
        return 0;
    FOR_EACH_LINK (link, table_on_target(target->tid, target->cpu)) {
        struct context *other = OWNER_OF(link, struct context, by_target);
        /* The service thread may not yet have seen its last close. */
        if (!same_target(&other->target, target) || has_flag(other, PFMC_FL_RELAXED) ||
            lifetime_collect(other))
            continue;
        if (target->cpu >= 0)
            return log_error(EBUSY,
                             "CPU %d already has a context: unload that, or set "
                             "PFMCOMPAT_MODE=relaxed",
                             target->cpu);
        return log_error(EEXIST,
                         "thread %d already has a context: unload that, or set "
                         "PFMCOMPAT_MODE=relaxed",
                         target->tid);
    }
    return 0;
}

static int check_blocking(const struct context *context, const struct target *target,
                          const struct caller *caller)
{
    if (!has_flag(context, PFM_FL_NOTIFY_BLOCK) || target->pid != caller->pid)
        return 0;
    if (target->tid == caller->tid)
        return log_error(EINVAL,
                         "a thread cannot load a context with PFM_FL_NOTIFY_BLOCK on itself: "
                         "it would wait for its own restart");
    if (!target->in_this_process)
        return log_error(EINVAL,
                         "PFM_FL_NOTIFY_BLOCK cannot hold a sibling thread of a static program "
                         "or a forked child, as the whole process would stop: drop the flag");
    return 0;
}

/* Every set is tried now, so that none fails in mid-run. The first to run is opened last. */
static int open_sets(struct context *context, struct set *first)
{
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        const int result = set != first ? arming_open(context, set) : 0;
        if (result < 0)
            return result;
        if (context->open_groups > MAX_OPEN_GROUPS)
            group_close(context, set);
    }
    return arming_open(context, first);
}

static int attach(struct context *context, const struct target *target, struct set *first)
{
    struct target before = NO_TARGET;
    int result = 0;

    before.tid = context->target.tid;
    before.cpu = context->target.cpu;
    before.ended = context->target.ended;
    if (context->target.anchor < 0 || !same_target(&context->target, target)) {
        target_release(context);
        context->target = *target;
        result = target_attach(context);
    }
    context->target.loader = target->loader;
    target_note_image(context);
    if (result == 0 && (result = open_sets(context, first)) == 0 &&
        (result = target_watch(context)) == 0)
        result = hold_prepare(context);
    if (result < 0) {
        target_release(context);
        context->target = before;
    }
    return result;
}

int64_t loading_load(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_load_t load = *(const pfarg_load_t *)call->data;
    struct target target;
    struct set *first = NULL;

    int result = has_flag(context, PFM_FL_SYSTEM_WIDE)
                     ? identity_of_cpu(load.load_pid, caller, &target)
                     : identity_of_thread(load.load_pid, caller, &target);
    if (result < 0)
        return result;
    if (context->state != CONTEXT_UNLOADED)
        return log_error(EBUSY, "the context is loaded already: unload it first");
    if ((result = check_exclusion(context, &target)) < 0 ||
        (result = sets_find(context, load.load_set, &first)) < 0 ||
        (result = check_blocking(context, &target, caller)) < 0 ||
        (result = attach(context, &target, first)) < 0)
        return result;

    messages_discard(context);
    for (size_t i = 0; i < context->set_count; i++)
        context->sets[i]->overflowed = 0;
    sets_select(context, first);
    first->runs++;
    context->state = CONTEXT_LOADED;
    table_add_loaded(context);
    return 0;
}

static void unload(struct context *context)
{
    counting_pause(context);
    hold_end(context);
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        reading_warn_of_missed_samples(set);
        set->rearm |= set->overdue;
        set->overdue = 0;
        set->unannounced = 0;
    }
    context->state = CONTEXT_UNLOADED;
    context->started = false;
    context->credits = 0;
    table_remove_loaded(context);
}

int64_t loading_unload(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    (void)call;
    if (context->state == CONTEXT_UNLOADED)
        return 0;
    unload(context);
    /* PAPI loads at every start. Another process should get its breakpoints and counters back. */
    if (!is_self_loaded(context))
        target_release(context);
    return 0;
}

static int refuse_unloaded(const struct context *context, const char *name)
{
    if (context->target.ended)
        return set_error(EINVAL, "%s: the context's target has exited", name);
    return set_error(EINVAL, "%s: the context is not loaded", name);
}

int64_t loading_start(struct context *context, const struct caller *caller, struct call *call)
{
    if (context->state == CONTEXT_UNLOADED)
        return refuse_unloaded(context, "pfm_start");

    struct set *set = context->active;
    int result = 0;
    if (call->size > 0 &&
        (result = sets_find(context, ((const pfarg_start_t *)call->data)->start_set, &set)) < 0)
        return result;
    if (set == context->active) {
        counting_update(context);
    } else {
        counting_turn_off(context);
        /* The likely failure comes first, while nothing has changed. */
        if ((result = arming_open(context, set)) < 0 && result != -ESRCH)
            return result;
    }

    struct set *before = context->active;
    if (set != context->active && acts_as_self(context, caller))
        sets_enter(context, set, RESET_LONG);
    context->active = set;
    sets_renew_slice(set);
    if (context->state == CONTEXT_LOADED && (result = counting_resume(context)) < 0) {
        set->runs -= set != before && acts_as_self(context, caller);
        context->active = before;
        return result;
    }
    timer_plan_check(context);
    context->started = true;
    context->ever_started = true;
    return 0;
}

int64_t loading_stop(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    (void)call;
    if (context->state == CONTEXT_UNLOADED)
        return refuse_unloaded(context, "pfm_stop");
    context->started = false;
    return 0;
}

void loading_end(struct context *context)
{
    if (context->state != CONTEXT_UNLOADED) {
        if (!context->ever_started)
            log_warn("a context ended loaded but never started, so it counted nothing (pfmon does "
                     "this to a position-independent program: link that with -no-pie)");
        unload(context);
    }
    target_release(context);
}

void loading_follow_target(struct context *context, bool may_have_ended)
{
    struct target *target = &context->target;

    if (!may_have_ended || !target_has_ended(target)) {
        counting_take_samples(context);
        return;
    }

    const bool was_loaded = context->state != CONTEXT_UNLOADED;
    if (was_loaded && proc_thread_lives_on(target->tid))
        log_warn(
            "the kernel stopped counting thread %d when it ran a setuid or unreadable program: "
            "its counts end there",
            target->tid);
    target->ended = was_loaded;
    loading_end(context);
    if (was_loaded && !is_self_loaded(context))
        messages_send_end(context);
}

void loading_refresh(struct context *context, const struct caller *caller)
{
    loading_follow_target(context, caller->tid != context->target.tid);
}
