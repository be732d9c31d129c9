/*
 * The fast path for a thread that repeats one measurement, as PAPI does: it unloads its context,
 * writes the same registers again, loads the context and starts it. The only system calls on the
 * events are those that free the counters at the unload and take them back at the start.
 */
#include "calls/fastpath.h"

static bool advance(struct snapshot *snapshot, unsigned long sequence, unsigned long following)
{
    return atomic_compare_exchange_strong(&snapshot->sequence, &sequence, following);
}

static unsigned long with_bits_changed(unsigned long sequence, unsigned long set,
                                       unsigned long cleared)
{
    return ((sequence & ~cleared) | set | SNAPSHOT_CHANGED) + SNAPSHOT_STEP;
}

/* The flag stays raised after a failure, and the engine then turns the events as it needs them. */
static bool turn(struct snapshot *snapshot, bool on)
{
    snapshot->is_turning = true;
    return kernel_turn_group(snapshot->leader, on) == 0;
}

static bool is_readable(uint64_t address, uint64_t count, size_t size)
{
    return count - 1 < MAX_COUNTERS && pointers_allow(address, (size_t)count * size, false);
}

static bool pmcs_are_in_force(const struct snapshot *snapshot, const pfarg_pmc_t *pmcs,
                              size_t count)
{
    for (const pfarg_pmc_t *pmc = pmcs; pmc < pmcs + count; pmc++) {
        const uint32_t number = snapshot_register(snapshot, pmc);
        if (number >= REGMASK_BITS || !has_bit(snapshot->written_pmcs, number) ||
            pmc->reg_flags != 0 || pmc->reg_value != snapshot->pmcs[number])
            return false;
    }
    return true;
}

static bool only_counts(const pfarg_pmd_t *pmd)
{
    uint64_t rest = pmd->reg_flags | pmd->reg_long_reset | pmd->reg_short_reset |
                    pmd->reg_ovfl_switch_cnt | pmd->reg_random_mask;

    for (size_t word = 0; word < PFM_PMD_BV; word++)
        rest |= pmd->reg_reset_pmds[word] | pmd->reg_smpl_pmds[word];
    return rest == 0;
}

/* The write must give every PMD the value that it was written with before. */
static bool rewind_pmds(struct snapshot *snapshot, unsigned long sequence, const pfarg_pmd_t *pmds,
                        size_t count)
{
    const unsigned long following = fastpath_following(sequence) | SNAPSHOT_REWOUND;
    const struct accumulator *current = accumulator_of(snapshot, sequence);
    struct accumulator *next = accumulator_of(snapshot, following);
    regmask written = 0;

    for (const pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        const uint32_t number = snapshot_register(snapshot, pmd);
        if (number >= REGMASK_BITS || !only_counts(pmd) ||
            pmd->reg_value != snapshot->by_pmd[number]->last_reset)
            return false;
        written |= BIT(number);
    }
    if (written != snapshot->readable)
        return false;

    reading_sum(&next->latest, &current->latest, &current->latest, 0);
    reading_sum(&next->net, &snapshot->at_write, &current->net, 0);
    next->net.enabled = snapshot->at_write.enabled = current->net.enabled;
    next->net.running = snapshot->at_write.running = current->net.running;
    next->started = false;
    return advance(snapshot, sequence, following);
}

static bool load(struct snapshot *snapshot, unsigned long sequence, const pfarg_load_t *request)
{
    if (request->load_pid != (uint32_t)snapshot->tid ||
        (uint32_t)request->load_set << 16 != snapshot->first_register ||
        !advance(snapshot, sequence, with_bits_changed(sequence, 0, SNAPSHOT_UNLOADED)))
        return false;
    snapshot->loads++;
    return true;
}

static bool unload(struct snapshot *snapshot, unsigned long sequence)
{
    const bool turns = snapshot->holds_counters && (sequence & SNAPSHOT_OFF) == 0;

    return !accumulator_of(snapshot, sequence)->started && (!turns || turn(snapshot, false)) &&
           advance(snapshot, sequence,
                   with_bits_changed(sequence, SNAPSHOT_UNLOADED | (turns ? SNAPSHOT_OFF : 0), 0));
}

static bool start(struct snapshot *snapshot, unsigned long sequence)
{
    return (sequence & SNAPSHOT_OFF) != 0 && turn(snapshot, true) &&
           fastpath_toggle(snapshot, sequence, true, SNAPSHOT_OFF, true);
}

static bool change(struct snapshot *snapshot, unsigned long sequence, unsigned offset,
                   const uint64_t args[FRONTEND_ARGUMENTS])
{
    const uint64_t count = (uint32_t)args[2];

    if ((sequence & SNAPSHOT_UNLOADED) == 0)
        return offset == V2_START ? start(snapshot, sequence)
                                  : offset == V2_UNLOAD_CONTEXT && unload(snapshot, sequence);
    if (offset == V2_WRITE_PMCS)
        return is_readable(args[1], count, sizeof(pfarg_pmc_t)) &&
               pmcs_are_in_force(snapshot, (const void *)args[1], (size_t)count) &&
               snapshot->sequence == sequence;
    if (offset == V2_WRITE_PMDS)
        return is_readable(args[1], count, sizeof(pfarg_pmd_t)) &&
               rewind_pmds(snapshot, sequence, (const void *)args[1], (size_t)count);
    return offset == V2_LOAD_CONTEXT && is_readable(args[1], 1, sizeof(pfarg_load_t)) &&
           load(snapshot, sequence, (const void *)args[1]);
}

bool reload_call(unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS])
{
    unsigned long sequence;
    struct snapshot *snapshot = fastpath_find((int)args[0], 0, &sequence);

    if (snapshot == NULL)
        return false;

    const bool is_done = fastpath_begin_change(snapshot, sequence) && snapshot->may_reload &&
                         change(snapshot, sequence, offset, args);
    if (is_done)
        snapshot->is_turning = false;
    snapshot->readers--;
    return is_done;
}
