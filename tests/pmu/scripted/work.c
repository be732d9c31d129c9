/* Which events have a counter, and what they count as scripted work is done. */
#include "state.h"

#include "support/sys.h"

#include <assert.h>

#define FIXED_CYCLES 1

struct counters {
    unsigned general;   /* the first that is free */
    unsigned fixed_use; /* bit n: fixed counter n is in use */
};

static bool is_hardware(const struct event *event, uint32_t which)
{
    return event->attr.type == PERF_TYPE_HARDWARE && (uint32_t)event->attr.config == which;
}

static int fixed_counter_for(const struct event *event)
{
    static const uint32_t FIXED[] = {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
                                     PERF_COUNT_HW_REF_CPU_CYCLES};

    for (int i = 0; script.machine.has_fixed && i < (int)COUNT_OF(FIXED); i++)
        if (is_hardware(event, FIXED[i]))
            return i;
    return -1;
}

static bool take_counter(const struct event *event, struct counters *use, uint32_t *slot)
{
    const int fixed = fixed_counter_for(event);

    if (fixed >= 0 && (use->fixed_use >> fixed & 1) == 0) {
        use->fixed_use |= 1U << fixed;
        *slot = FIXED_SLOT | (uint32_t)fixed;
        return true;
    }
    *slot = use->general++;
    return *slot < script.machine.cores[event->core].counters &&
           !is_hardware(event, PERF_COUNT_HW_REF_CPU_CYCLES);
}

bool group_could_fit(const struct event *leader)
{
    struct counters use = {0};
    int core = NO_CORE;
    uint32_t slot;

    FOR_EACH_EVENT (event) {
        if (event->leader != leader || event->core == NO_CORE)
            continue;
        if ((core != NO_CORE && event->core != core) || !take_counter(event, &use, &slot))
            return false;
        core = event->core;
    }
    return true;
}

static bool is_active(const struct event *event)
{
    return event->enabled && event->leader->enabled && !event->leader->in_error && !event->ended;
}

/* A group runs whole or not at all. */
static void schedule_group(struct event *leader, struct counters *use)
{
    const unsigned types = script.machine.core_types;
    struct counters trial = *use;
    bool is_here = true;
    bool fits = true;

    FOR_EACH_EVENT (event) {
        if (event->leader != leader || event->core == NO_CORE || !is_active(event))
            continue;
        is_here &= (unsigned)event->last_cpu % types == (unsigned)event->core;
        fits = fits && is_here && take_counter(event, &trial, &event->slot);
    }
    leader->in_error |= leader->attr.pinned && is_here && !fits;
    FOR_EACH_EVENT (event)
        if (event->leader == leader)
            event->scheduled = fits && is_active(event);
    if (fits)
        *use = trial;
}

static struct counters held_by_others(void)
{
    const struct scripted_machine *machine = &script.machine;

    return (struct counters){
        .general = machine->taken + (machine->watchdog && !machine->has_fixed),
        .fixed_use = machine->watchdog ? 1U << FIXED_CYCLES : 0,
    };
}

/* A counter starts far below zero, as on hardware, so its top bit is set. */
static void update_page(const struct event *event)
{
    struct perf_event_mmap_page *page = event->page;
    const bool is_counting = event->scheduled && event->core != NO_CORE;

    page->lock += 2;
    page->cap_user_rdpmc = event->core != NO_CORE;
    page->cap_user_time = 1;
    page->pmc_width = COUNTER_WIDTH;
    page->index = is_counting ? event->slot + 1 : 0;
    page->offset = (int64_t)event->count;
    if (is_counting)
        page->offset += (INT64_C(1) << (COUNTER_WIDTH - 1)) - page->lock;
    page->time_enabled = event->time_enabled;
    page->time_running = event->time_running;
}

static bool have_same_target(const struct event *one, const struct event *other)
{
    return one->tid == other->tid && one->cpu == other->cpu;
}

/* Each target has the PMU to itself, and its oldest group is served first. */
static void schedule_target(const struct event *any)
{
    struct counters use = held_by_others();

    FOR_EACH_EVENT (event)
        if (event->leader == event && have_same_target(event, any))
            schedule_group(event, &use);
}

void reschedule(void)
{
    FOR_EACH_EVENT (event)
        if (event->leader == event)
            schedule_target(event);
    FOR_EACH_EVENT (event)
        if (event->page != NULL)
            update_page(event);
}

static bool sees(const struct event *event, const struct scripted_work *work)
{
    return event->tid == work->tid || (event->tid == -1 && event->cpu == work->cpu);
}

static bool is_clock(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

static bool is_throttled(const struct event *event, const struct scripted_work *work)
{
    FOR_EACH_EVENT (sampler)
        if (work->throttled && sampler->attr.sample_period != 0 && sampler->leader == event->leader)
            return true;
    return false;
}

/* Events per step, or per software event once the steps are done. */
static uint64_t rate(const struct event *event, const struct scripted_work *work)
{
    const struct perf_event_attr *attr = &event->attr;
    const bool is_software = attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT;

    if (!sees(event, work) || !event->scheduled || is_throttled(event, work) ||
        (work->in_kernel ? attr->exclude_kernel : attr->exclude_user))
        return 0;
    if (is_clock(event))
        return work->steps > 0;
    if (is_software)
        return work->steps == 0 && attr->config != PERF_COUNT_SW_DUMMY;
    if (work->steps == 0 || script.machine.dead)
        return 0;
    return is_hardware(event, PERF_COUNT_HW_CPU_CYCLES) ? SCRIPTED_CYCLES_PER_STEP : 1;
}

static uint64_t units_until_overflow(const struct scripted_work *work)
{
    uint64_t units = work->steps > 0 ? work->steps : work->software_events;

    FOR_EACH_EVENT (event) {
        const uint64_t each = rate(event, work);

        if (each > 0 && event->attr.sample_period != 0 &&
            (event->until_overflow + each - 1) / each < units)
            units = (event->until_overflow + each - 1) / each;
    }
    return units;
}

static void pass_time(const struct scripted_work *work, uint64_t nanoseconds)
{
    script.now += nanoseconds;
    FOR_EACH_EVENT (event) {
        if (sees(event, work) && is_active(event)) {
            event->time_enabled += nanoseconds;
            event->time_running += event->scheduled ? nanoseconds : 0;
        }
    }
}

/* Does the work up to the next overflow. Gives the signal that is due, if any. */
static siginfo_t advance(struct scripted_work *work)
{
    const uint64_t units = units_until_overflow(work);
    siginfo_t due = {0};

    pass_time(work, units);
    FOR_EACH_EVENT (event)
        event->count += units * rate(event, work);
    FOR_EACH_EVENT (event) {
        const uint64_t counted = units * rate(event, work);
        const uint64_t period = event->attr.sample_period;

        if (period == 0)
            continue;
        if (counted < event->until_overflow) {
            event->until_overflow -= counted;
            continue;
        }
        event->until_overflow = period - (counted - event->until_overflow) % period;
        if (script.machine.never_interrupts && event->core != NO_CORE)
            continue;
        ring_add_sample(event, work);
        if (event->signal != 0) {
            if (event->signal_tid != gettid()) { /* only a thread itself can forge POLL_IN */
                SYS(tgkill, getpid(), event->signal_tid, event->signal);
                continue;
            }
            due = (siginfo_t){.si_signo = event->signal, .si_code = POLL_IN};
            due.si_fd = event->fd;
        }
    }
    *(work->steps > 0 ? &work->steps : &work->software_events) -= units;
    reschedule();
    return due;
}

void spend_time(const struct event *event, uint64_t nanoseconds)
{
    reschedule();
    pass_time(&(struct scripted_work){.tid = gettid(), .cpu = event->last_cpu}, nanoseconds);
}

void run_until_call(const struct event *event, bool disables)
{
    struct scripted_work work = {.tid = gettid(), .cpu = event->last_cpu};

    spend_time(event, 1);
    if (disables) {
        work.steps = script.machine.steps_per_disable;
        work.software_events = script.machine.software_events_per_disable;
    }
    while (work.steps > 0 || work.software_events > 0)
        advance(&work);
    reschedule();
}

static void mark_throttling(const struct scripted_work *work, uint32_t type)
{
    FOR_EACH_EVENT (event)
        if (is_throttled(event, work) && sees(event, work) && event->scheduled &&
            event->leader == event)
            ring_add_throttle(event, type);
}

void scripted_run(const struct scripted_work *work)
{
    struct scripted_work left = *work;
    sigset_t mask = script_lock();

    if (left.tid == 0)
        left.tid = gettid();
    FOR_EACH_EVENT (event)
        if (event->tid == left.tid)
            event->last_cpu = left.cpu;
    reschedule();
    mark_throttling(&left, PERF_RECORD_THROTTLE);
    while (left.steps > 0 || left.software_events > 0) {
        siginfo_t due = advance(&left);

        /* The handler runs here, before any more of the work, and may call the library. */
        script_unlock(&mask);
        if (due.si_signo != 0)
            SYS(rt_tgsigqueueinfo, getpid(), gettid(), due.si_signo, &due);
        mask = script_lock();
    }
    mark_throttling(&left, PERF_RECORD_UNTHROTTLE);
    script_unlock(&mask);
}

void scripted_end_thread(pid_t tid)
{
    const sigset_t mask = script_lock();

    FOR_EACH_EVENT (event) {
        if (event->tid == tid) {
            event->ended = true;
            event->in_error = false; /* as on Linux, where the exit is a state of its own */
            if (tid >= 0)
                wake(event);
        }
    }
    reschedule();
    script_unlock(&mask);
}
