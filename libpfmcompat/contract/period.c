#include "engine/resets.h"

#include "engine/arming.h"
#include "engine/group.h"
#include "support/sys.h"

/* SplitMix64. Periods must not fall in step with a loop, but need not be secret. */
static uint64_t random_bits(void)
{
    static uint64_t state;

    if (state == 0)
        state = sys_now_ns();
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint64_t draw(const struct counter *counter, enum reset_kind kind)
{
    const uint64_t reset = kind == RESET_LONG ? counter->long_reset : counter->short_reset;

    return is_random(counter) ? reset - (random_bits() & counter->random_mask) : reset;
}

void resets_load(struct set *set, unsigned pmd, uint64_t value)
{
    struct counter *counter = counter_of(set, pmd);

    if (can_overflow(counter->value | value) || has_bit(set->overdue | set->reset_list, pmd))
        set->rearm |= BIT(pmd);
    counter->value = value;
    counter->last_reset = value;
    set->overdue &= ~BIT(pmd);
    set->retune &= ~BIT(pmd);
}

void resets_apply(struct set *set, regmask pmds, enum reset_kind kind)
{
    FOR_EACH_BIT (pmd, pmds)
        resets_load(set, pmd, draw(counter_of(set, pmd), kind));
}

/* A target that runs on keeps the random period that it has, since each change costs it events. */
static uint64_t following_reset(const struct group *group, const struct counter *counter,
                                uint64_t kernel_period)
{
    const uint64_t lengthened_by = counter->short_reset + kernel_period;

    if (!group->is_prompt && is_random(counter) && (lengthened_by & ~counter->random_mask) == 0)
        return -kernel_period;
    return draw(counter, RESET_SHORT);
}

uint64_t resets_roll_over(struct set *set, unsigned pmd)
{
    struct counter *counter = counter_of(set, pmd);
    const uint64_t kernel_period = *period_of(set->group, pmd);
    const uint64_t reset = following_reset(set->group, counter, kernel_period);

    if (!can_overflow(reset) || kernel_period == PERIOD_NEVER) {
        resets_load(set, pmd, reset);
        return 0;
    }

    /* The next sample that the kernel can give ends the period in force. */
    const uint64_t period = (-reset + kernel_period - 1) / kernel_period * kernel_period;
    /* The kernel's periods follow on without a gap, so ours keep what came after the overflow. */
    const uint64_t missed = has_bit(set->overdue, pmd) ? counter->value / period : 0;
    counter->value -= (missed + 1) * period;
    counter->last_reset = -period;
    counter->next_reset = reset;
    set->overdue &= ~BIT(pmd);
    set->retune &= ~BIT(pmd);
    if (!arming_period_serves(set->group, kernel_period, -reset))
        set->retune |= BIT(pmd);
    return missed;
}

void resets_retune(struct set *set)
{
    FOR_EACH_BIT (pmd, set->retune) {
        struct counter *counter = counter_of(set, pmd);
        const int64_t elapsed = (int64_t)(counter->value - counter->last_reset);
        /* If it has overflowed again, its restart or its set's next turn will reload it. */
        if (has_bit(set->reset_list, pmd))
            continue;
        resets_load(set, pmd, counter->next_reset);
        /* A change that comes late lengthens this period by what has been counted. */
        if (!set->group->is_prompt && elapsed > 0)
            counter->last_reset -= (uint64_t)elapsed;
    }
    set->retune = 0;
}

void resets_restart_periods(struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        FOR_EACH_BIT (pmd, set->used) {
            if (counter_of(set, pmd)->long_reset != 0)
                resets_apply(set, BIT(pmd), RESET_LONG);
        }
    }
}
