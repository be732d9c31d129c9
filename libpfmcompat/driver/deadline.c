/*
 * Decides when the service thread must look at a context. The kernel does not say that a ring has
 * a new record, so a ring in use is looked at each tick. A quiet ring and a sleeping target cost
 * nothing: a signal or an alarm says when they are in use again.
 */
#include "driver/state.h"

#include "notify/notify.h"
#include "support/loop.h"
#include "support/proc.h"

#include <sys/ioctl.h>

#define NEVER UINT64_MAX
/* The rest of a slice is waited for at least this long. */
#define SHORTEST_WAIT_NS (TICK_NS / 10)
/* A tick is as long as leaves the buffer room for this many ticks' samples, and some more. */
#define LONGEST_TICK_NS (32 * TICK_NS)
#define TICKS_OF_ROOM   4
#define SPARE_ENTRIES   64
/*
 * A target that takes its samples' signal needs the service thread only if it blocks that signal.
 * Its ring is quiet until the service thread has found a sample there.
 */
#define PROMPT_TICK_NS       (20 * TICK_NS)
#define QUIET_PROMPT_TICK_NS (250 * TICK_NS)
/* Of the target's own time. */
#define ALARM_NS (TICK_NS / 5)
#define DELAY_NS (TICK_NS / 2)

static struct list timed;
static struct list quiet;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool is_sampling(const struct driver_state *driver)
{
    return driver->is_counting && driver->enabled->sampled != 0;
}

bool deadline_is_quiet(const struct context *context)
{
    const struct driver_state *driver = context->driver;

    return is_sampling(driver) && !driver->is_prompt && !driver->enabled->wakes &&
           driver->idle_ticks >= QUIET_TICKS;
}

/* A thread's time on a CPU passes no faster than the wall's, so no check comes too late. */
static uint64_t wait_for_check(const struct context *context)
{
    struct set *set = context->active;
    uint64_t wait = NEVER;

    if (!context->driver->is_counting || context->state != CONTEXT_LOADED ||
        context->driver->alarm >= 0)
        return NEVER;
    /* A switch would otherwise wait for the end of the target's turn on the CPU. */
    if (is_timed(set) || ((set->flags & PFM_SETFL_OVFL_SWITCH) != 0 && set->events->users == 1))
        loop_raise_priority();
    if (is_timed(set))
        wait = set->time_left > SHORTEST_WAIT_NS ? set->time_left : SHORTEST_WAIT_NS;
    FOR_EACH_BIT (pmd, arm_clocks_at_risk(context)) {
        const uint64_t value = counter_of(set, pmd)->value;
        if (has_bit(set->overdue, pmd) || can_overflow(value))
            wait = least(wait, (can_overflow(value) ? -value : 0) + TICK_NS);
    }
    return wait < INT64_MAX / 2 ? wait : NEVER;
}

/* One more tick follows the one that finds a ring quiet, for a sample that raised no signal yet. */
static uint64_t wait_for_ring(const struct context *context)
{
    const struct driver_state *driver = context->driver;

    if (driver->delay_until != 0 || context->notify->ended_at != 0)
        return TICK_NS;
    if (!is_sampling(driver))
        return NEVER;
    if (driver->is_prompt)
        return driver->idle_ticks > QUIET_TICKS ? QUIET_PROMPT_TICK_NS : PROMPT_TICK_NS;
    if (driver->enabled->wakes ||
        (driver->idle_ticks > QUIET_TICKS && driver->enabled->signal != 0 && loop_listen(true)))
        return NEVER;
    return driver->tick;
}

void deadline_ticked(struct context *context)
{
    struct driver_state *driver = context->driver;
    const bool can_wait =
        context->state == CONTEXT_LOADED && has_buffer(context) && context->set_count == 1 &&
        (context->active->off_step | arm_due(context)) == 0 && driver->tick_samples > 0;
    unsigned growth = can_wait ? LONGEST_TICK_NS / TICK_NS : 0;

    while (growth > 0 &&
           buffer_is_full_after(&context->buffer,
                                growth * TICKS_OF_ROOM * driver->tick_samples + SPARE_ENTRIES))
        growth /= 2;
    driver->tick = growth > 0 ? least(growth * driver->tick, LONGEST_TICK_NS) : TICK_NS;
    driver->tick_samples = 0;
}

static void wake_at(struct driver_state *driver, uint64_t due)
{
    list_remove(&driver->deadline);
    list_add(&timed, &driver->deadline);
    driver->due = driver->due != 0 ? least(driver->due, due) : due;
    loop_wake_at(driver->due);
}

void deadline_follow(struct context *context)
{
    struct driver_state *driver = context->driver;
    const uint64_t check_wait = wait_for_check(context);
    const uint64_t wait =
        least(wait_for_ring(context), driver->block.poll_ns != 0 ? driver->block.poll_ns : NEVER);

    if (check_wait == NEVER)
        driver->check_at = 0;
    if (wait == NEVER && check_wait == NEVER) {
        list_remove(&driver->deadline);
        driver->due = 0;
    } else if (driver->due == 0 || wait < driver->due_wait || check_wait != NEVER) {
        const uint64_t now = loop_now();

        driver->due_wait = wait;
        if (check_wait != NEVER)
            driver->check_at =
                least(driver->check_at != 0 ? driver->check_at : NEVER, now + check_wait);
        /* Ticks fall on common times, so that one wake-up serves all contexts. */
        wake_at(driver, least(wait != NEVER ? (now + wait) / TICK_NS * TICK_NS : NEVER,
                              driver->check_at != 0 ? driver->check_at : NEVER));
    }
    if (deadline_is_quiet(context) && driver->idle_ticks > QUIET_TICKS)
        list_add(&quiet, &driver->quiet);
    else
        list_remove(&driver->quiet);
    if (quiet.first == NULL)
        loop_listen(false);
}

void deadline_now(struct context *context)
{
    wake_at(context->driver, loop_now());
}

void driver_wake_at_next_tick(struct context *context)
{
    wake_at(context->driver, loop_now() + TICK_NS);
}

void driver_delay_message(struct context *context)
{
    context->driver->delay_until = context->backlog.sum.time + DELAY_NS;
}

void deadline_check_delay(struct context *context)
{
    struct driver_state *driver = context->driver;
    struct thread_status status;

    if ((context->backlog.sum.time >= driver->delay_until || !driver->is_counting ||
         proc_thread_status(context->target.tid, &status) < 0 || status.state != 'R') &&
        (context->notify->signal == 0 || signal_has_handler(context)))
        driver->delay_until = 0;
}

void deadline_close_alarm(struct context *context)
{
    if (context->driver->alarm >= 0)
        kernel->close(context->driver->alarm);
    context->driver->alarm = -1;
}

/* The alarm's empty records wake the service thread through the ring. */
static void open_alarm(struct context *context)
{
    const struct attachment *attachment = context->driver->attachments;
    struct perf_event_attr attr = kernel_attr(&(struct kernel_event){
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .user = true});

    attr.sample_period = ALARM_NS;
    attr.wakeup_events = 1;
    context->driver->alarm = attachment->ring.size != 0 && attachment->next == NULL
                                 ? kernel->open(&attr, attachment->tid, attachment->cpu, -1)
                                 : -1;
    if (context->driver->alarm < 0 ||
        kernel->ioctl(context->driver->alarm, PERF_EVENT_IOC_SET_OUTPUT,
                      (uintptr_t)attachment->anchor) < 0)
        deadline_close_alarm(context);
}

void deadline_checked(struct context *context)
{
    struct driver_state *driver = context->driver;

    driver->check_at = 0;
    if (context->time == driver->time_at_check && driver->is_counting && driver->alarm < 0)
        open_alarm(context);
    driver->time_at_check = context->time;
}

void deadline_cancel(struct context *context)
{
    deadline_close_alarm(context);
    list_remove(&context->driver->deadline);
    list_remove(&context->driver->quiet);
}

/* Serving one context may move another, so the list is emptied and not walked. */
void driver_find_due(void (*serve)(struct context *context, uint64_t now))
{
    const uint64_t now = loop_now();
    struct list to_visit;

    list_move_all(&to_visit, &timed);
    while (to_visit.first != NULL) {
        struct driver_state *driver = OWNER_OF(to_visit.first, struct driver_state, deadline);
        if (driver->due > now) {
            wake_at(driver, driver->due);
            continue;
        }
        list_remove(&driver->deadline);
        driver->due = 0;
        serve(driver->context, now);
    }
}

void driver_wake_quiet(bool all)
{
    FOR_EACH_LINK (link, &quiet) {
        struct driver_state *driver = OWNER_OF(link, struct driver_state, quiet);
        bool is_woken = all;

        FOR_EACH_ATTACHMENT(attachment, driver->context)
        is_woken |= ring_has_records(&attachment->ring);
        if (is_woken) {
            driver->idle_ticks = 0;
            deadline_now(driver->context);
        }
    }
}

void driver_forget_deadlines(void)
{
    timed = quiet = (struct list){NULL};
}
