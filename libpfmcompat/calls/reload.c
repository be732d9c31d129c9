/*
 * The fast path for a thread that repeats one measurement, as PAPI does: it unloads its context,
 * writes the same registers again, loads the context and starts it. The only system calls on the
 * events are those that free the counters at the unload and take them back at the start.
 */
#include "calls/fastpath.h"

static ALWAYS_INLINE bool advance(struct snapshot *snapshot, unsigned long sequence,
                                  unsigned long following)
{
    return atomic_compare_exchange_strong(&snapshot->sequence, &sequence, following);
}

static unsigned long with_bits_changed(unsigned long sequence, unsigned long set,
                                       unsigned long cleared)
{
    return ((sequence & ~cleared) | set | SNAPSHOT_CHANGED) + SNAPSHOT_STEP;
}

/* The flag stays raised after a failure, and the engine then turns the events as it needs them. */
static ALWAYS_INLINE bool turn(struct snapshot *snapshot, bool on)
{
    snapshot->is_turning = true;
    return kernel_turn_group(snapshot->leader, on) == 0;
}

static ALWAYS_INLINE bool is_readable(const void *vector, unsigned count, size_t size)
{
    return count - 1 < MAX_COUNTERS && pointers_allow(PTR(vector), count * size, false);
}

static ALWAYS_INLINE bool pmcs_are_in_force(const struct snapshot *snapshot,
                                            const pfarg_pmc_t *pmcs, size_t count)
{
    for (const pfarg_pmc_t *pmc = pmcs; pmc < pmcs + count; pmc++) {
        const uint32_t number = snapshot_register(snapshot, pmc);
        if (number >= REGMASK_BITS || !has_bit(snapshot->written_pmcs, number) ||
            pmc->reg_flags != 0 || pmc->reg_value != snapshot->pmcs[number])
            return false;
    }
    return true;
}

/* The write must give every PMD the value that it was written with before. */
static ALWAYS_INLINE bool rewind_pmds(struct snapshot *snapshot, unsigned long sequence,
                                      const pfarg_pmd_t *pmds, size_t count)
{
    const unsigned long following = fastpath_following(sequence) | SNAPSHOT_REWOUND;
    const struct accumulator *current = accumulator_of(snapshot, sequence);
    struct accumulator *next = accumulator_of(snapshot, following);
    regmask written = 0;

    for (const pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        const uint32_t number = snapshot_register(snapshot, pmd);
        if (number >= REGMASK_BITS || !pmd_only_counts(pmd) ||
            pmd->reg_value != snapshot->by_pmd[number]->last_reset)
            return false;
        written |= BIT(number);
    }
    if (written != snapshot->readable)
        return false;

    const size_t members = (size_t)current->net.members;
    for (size_t place = 0; place < members; place++) {
        next->latest.counts[place] = current->latest.counts[place];
        next->net.counts[place] = snapshot->at_write.counts[place];
    }
    next->net.members = members;
    next->net.enabled = snapshot->at_write.enabled = current->net.enabled;
    next->net.running = snapshot->at_write.running = current->net.running;
    next->latest.enabled = current->latest.enabled;
    next->latest.running = current->latest.running;
    next->started = false;
    return advance(snapshot, sequence, following);
}

static ALWAYS_INLINE bool load_self(struct snapshot *snapshot, unsigned long sequence,
                                    const pfarg_load_t *request)
{
    if (request->load_pid != (uint32_t)snapshot->tid ||
        (uint32_t)request->load_set << 16 != snapshot->first_register ||
        !advance(snapshot, sequence, with_bits_changed(sequence, 0, SNAPSHOT_UNLOADED)))
        return false;
    snapshot->loads++;
    return true;
}

static ALWAYS_INLINE bool unload(struct snapshot *snapshot, unsigned long sequence)
{
    const bool turns = snapshot->holds_counters && (sequence & SNAPSHOT_OFF) == 0;

    return !accumulator_of(snapshot, sequence)->started && (!turns || turn(snapshot, false)) &&
           advance(snapshot, sequence,
                   with_bits_changed(sequence, SNAPSHOT_UNLOADED | (turns ? SNAPSHOT_OFF : 0), 0));
}

static ALWAYS_INLINE bool start(struct snapshot *snapshot, unsigned long sequence)
{
    return (sequence & SNAPSHOT_OFF) != 0 && turn(snapshot, true) &&
           fastpath_toggle(snapshot, sequence, true, SNAPSHOT_OFF, true);
}

static ALWAYS_INLINE bool change(struct snapshot *snapshot, unsigned long sequence, unsigned offset,
                                 const void *argument, unsigned count)
{
    if (offset == V2_START)
        return start(snapshot, sequence);
    if (offset == V2_UNLOAD_CONTEXT)
        return unload(snapshot, sequence);
    if ((sequence & SNAPSHOT_UNLOADED) == 0)
        return false;
    if (offset == V2_WRITE_PMCS)
        return is_readable(argument, count, sizeof(pfarg_pmc_t)) &&
               pmcs_are_in_force(snapshot, argument, count) && snapshot->sequence == sequence;
    if (offset == V2_WRITE_PMDS)
        return is_readable(argument, count, sizeof(pfarg_pmd_t)) &&
               rewind_pmds(snapshot, sequence, argument, count);
    return offset == V2_LOAD_CONTEXT && is_readable(argument, 1, sizeof(pfarg_load_t)) &&
           load_self(snapshot, sequence, argument);
}

static ALWAYS_INLINE bool reload(unsigned offset, int fd, const void *argument, int count)
{
    const bool needs_load = offset == V2_START || offset == V2_UNLOAD_CONTEXT;
    unsigned long sequence;
    struct snapshot *snapshot = fastpath_find(fd, needs_load ? SNAPSHOT_UNLOADED : 0, &sequence);

    if (snapshot == NULL)
        return false;

    const bool is_done = fastpath_begin_change(snapshot, sequence) && snapshot->may_reload &&
                         change(snapshot, sequence, offset, argument, (unsigned)count);
    if (is_done && needs_load)
        snapshot->is_turning = false;
    snapshot->readers--;
    return is_done;
}

bool reload_start(int fd)
{
    return reload(V2_START, fd, NULL, 0);
}

bool reload_call(unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS])
{
    return reload(offset, (int)args[0], (const void *)args[1], (int)args[2]);
}

static ALWAYS_INLINE int make(unsigned offset, int fd, void *argument, int count)
{
    return LIKELY(reload(offset, fd, argument, count))
               ? 0
               : library_call_v2(offset, fd, argument, count);
}

EXPORTED int pfm_write_pmcs(int fd, pfarg_pmc_t *pmcs, int count)
{
    return make(V2_WRITE_PMCS, fd, pmcs, count);
}

EXPORTED int pfm_write_pmds(int fd, pfarg_pmd_t *pmds, int count)
{
    return make(V2_WRITE_PMDS, fd, pmds, count);
}

EXPORTED int pfm_load_context(int fd, pfarg_load_t *load)
{
    return make(V2_LOAD_CONTEXT, fd, load, 0);
}

EXPORTED int pfm_unload_context(int fd)
{
    return make(V2_UNLOAD_CONTEXT, fd, NULL, 0);
}
