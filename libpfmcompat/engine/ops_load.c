/* pfm_load_context, pfm_start, pfm_stop and pfm_unload_context. */
#include "engine/ops.h"

#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/settings.h"
#include "support/sys.h"

int ops_set_flags(struct context *context, uint32_t flags)
{
    return state_set_flags(context, flags | (settings()->relaxed ? PFMC_FL_RELAXED : 0));
}

int64_t op_set_flags(struct context *context, const struct caller *caller, struct call *call)
{
    const int result = ops_set_flags(context, (uint32_t)call->arg);

    (void)caller;
    if (result == 0)
        driver_release(context);
    return result;
}

/* Returns the thread's process, or a refusal. Targets exit all the time, so an exit is not logged.
 */
static pid_t process_of(uint32_t load_pid)
{
    const pid_t tid = (pid_t)load_pid;
    struct thread_status status;

    if (tid <= 0)
        return log_error(ESRCH, "there is no thread %u: a thread loads on itself by gettid()",
                         load_pid);
    if (proc_is_foreign())
        return log_error(EPERM,
                         "thread %d cannot be watched, since /proc shows another pid namespace: "
                         "mount this one's, as unshare --mount-proc does",
                         tid);

    const int result = proc_thread_status(tid, &status);
    if (sys_is_resource_error(result))
        return own_fd_refuse(-result, "a look at the target");
    if (result < 0) {
        if (SYS(kill, tid, 0L) == -ESRCH)
            return set_error(ESRCH, "there is no thread %d", tid);
        return SYS(tgkill, getpid(), tid, 0L) == 0 ? getpid() : tid; /* /proc hides the thread */
    }
    if (proc_has_exited(&status))
        return set_error(EPERM, "thread %d has exited", tid);
    if (!status.has_memory)
        return log_error(EPERM, "thread %d is the kernel's own, or is exiting", tid);
    return status.pid;
}

static int identify_thread(uint32_t load_pid, const struct caller *caller, struct target *target)
{
    const bool is_self = load_pid == (uint32_t)caller->tid;
    const pid_t pid = is_self ? caller->pid : process_of(load_pid);
    if (pid < 0)
        return pid;

    *target = (struct target){.tid = (pid_t)load_pid, .pid = pid, .cpu = -1};
    if (pid == table_process())
        target->locality = is_self ? LOCALITY_SELF : LOCALITY_SIBLING;
    else
        target->locality = is_self ? LOCALITY_OTHER_SELF : LOCALITY_OTHER;
    return 0;
}

static bool is_cpu(uint32_t number)
{
    char storage[64];
    struct text path = TEXT_IN(storage);

    text_add(&path, "/sys/devices/system/cpu/cpu%u", number);
    return number == 0 || SYS(faccessat, AT_FDCWD, storage, F_OK) == 0;
}

static int identify_cpu(uint32_t load_pid, const struct caller *caller, struct target *target)
{
    *target = (struct target){.tid = -1, .cpu = -1, .locality = LOCALITY_OTHER};
    /* perfmon2 once ignored the number, and libpfm's own examples pass their pid. */
    if (is_cpu(load_pid))
        target->cpu = (int)load_pid;
    else if (load_pid == (uint32_t)caller->pid || load_pid == (uint32_t)caller->tid)
        target->cpu = proc_thread_cpu(caller->tid);
    if (sys_is_resource_error(target->cpu))
        return own_fd_refuse(-target->cpu, "a look at the caller's CPU");
    if (target->cpu < 0)
        return log_error(EINVAL,
                         "there is no CPU %u: a system-wide context takes a CPU's number as "
                         "its load_pid",
                         load_pid);
    return 0;
}

/* The exit of the other context's thread may not have been noticed yet. */
static bool is_in_the_way(struct context *other, const struct target *target)
{
    if (other->target.tid != target->tid || other->target.cpu != target->cpu ||
        has_flag(other, PFMC_FL_RELAXED))
        return false;
    driver_enter(other);
    teardown_follow_target(other, true);
    teardown_leave(other);
    return other->state != CONTEXT_UNLOADED && !other->target.has_ended;
}

static int check_exclusion(const struct context *context, const struct target *target)
{
    if (has_flag(context, PFMC_FL_RELAXED))
        return 0;
    FOR_EACH_LINK (link, table_on_target(target->tid, target->cpu)) {
        if (!is_in_the_way(OWNER_OF(link, struct context, by_target), target))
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

/* Another thread's exit must be seen, for the end message, and timed sets must be switched. */
static bool needs_service(const struct context *context)
{
    bool is_needed = context->target.tid >= 0 && context->target.locality != LOCALITY_SELF;

    for (size_t i = 0; i < context->set_count; i++)
        is_needed |= (context->sets[i]->flags & PFM_SETFL_TIME_SWITCH) != 0;
    return is_needed;
}

static int attach(struct context *context, const struct target *target, struct set *first)
{
    const struct target before = context->target;

    context->target = *target;
    int result = needs_service(context) ? watch_begin(context, -1) : 0;
    if (result == 0)
        result = driver_load(context, first);
    if (result < 0)
        context->target = before;
    return result;
}

int64_t op_load(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_load_t load = *(const pfarg_load_t *)call->data;
    struct target target;
    struct set *first = NULL;

    int result = has_flag(context, PFM_FL_SYSTEM_WIDE)
                     ? identify_cpu(load.load_pid, caller, &target)
                     : identify_thread(load.load_pid, caller, &target);
    if (result < 0 || (result = rights_check_target(caller, target.tid)) < 0)
        return result;
    if (context->state != CONTEXT_UNLOADED)
        return log_error(EBUSY, "the context is loaded already: unload it first");
    if (follows(context)) {
        if ((result = follow_check_load(context)) < 0)
            return result;
        target.tid = target.pid;
        target.locality = target.pid == table_process() ? LOCALITY_SIBLING : LOCALITY_OTHER;
    }
    teardown_collect_neighbours(context, &target);
    if ((result = check_exclusion(context, &target)) < 0 ||
        (result = sets_find(context, load.load_set, &first)) < 0)
        return result;
    if (has_flag(context, PFM_FL_NOTIFY_BLOCK) && target.tid == caller->tid)
        return log_error(EINVAL, "a thread cannot load a context with PFM_FL_NOTIFY_BLOCK on "
                                 "itself: it would wait for its own restart");
    if ((result = attach(context, &target, first)) < 0)
        return result;

    context->notify->signal = 0;
    context->notify->ended_at = 0;
    context->notify->route = ROUTE_ELSEWHERE;
    user_fd_note_image(context);
    message_discard_all(context);
    state_load(context, first);
    return 0;
}

int64_t op_unload(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    (void)call;
    if (context->state != CONTEXT_UNLOADED)
        driver_unload(context);
    return 0;
}

static int refuse_unloaded(const struct context *context, const char *name)
{
    if (context->target.has_ended)
        return set_error(EINVAL, "%s: the context's target has exited", name);
    return set_error(EINVAL, "%s: the context is not loaded", name);
}

int64_t op_start(struct context *context, const struct caller *caller, struct call *call)
{
    if (context->state == CONTEXT_UNLOADED)
        return refuse_unloaded(context, "pfm_start");

    struct set *set = NULL;
    int result = 0;
    if (call->size > 0 &&
        (result = sets_find(context, ((const pfarg_start_t *)call->data)->start_set, &set)) < 0)
        return result;
    driver_update(context);
    if (set != NULL && set != context->active) {
        if (set->events != context->active->events)
            driver_turn_off(context);
        overflow_flush_backlog(context);
        /* The likely failure comes first, while nothing has changed. */
        if ((result = driver_open_set(context, set)) < 0)
            return result;
    }

    struct set *before = context->active;
    set = set != NULL ? set : before;
    const bool enters = set != before && acts_as_self(context, caller);
    if (enters)
        sets_enter(context, set, RESET_LONG);
    context->active = set;
    sets_renew_slice(set);
    context->notify->signal_is_sure = false; /* the thread's mask may have changed */
    signal_review_if_sampling(context);
    if (context->state == CONTEXT_LOADED && (result = driver_start(context)) < 0) {
        set->runs -= enters;
        context->active = before;
        return result;
    }
    context->started = context->ever_started = true;
    context->backlog.is_shown = false;
    return 0;
}

int64_t op_stop(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    (void)call;
    if (context->state == CONTEXT_UNLOADED)
        return refuse_unloaded(context, "pfm_stop");
    context->started = false;
    return 0;
}
