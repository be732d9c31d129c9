/* Loads counters from their reset values. */
#include "contract/contract.h"

/* SplitMix64. Periods must not fall in step with a loop, but need not be secret. */
static uint64_t random_bits(struct context *context)
{
    uint64_t bits = context->random_state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint64_t draw(struct context *context, const struct counter *counter, enum reset_kind kind)
{
    const uint64_t reset = kind == RESET_LONG ? counter->long_reset : counter->short_reset;

    return is_random(counter) ? reset - (random_bits(context) & counter->random_mask) : reset;
}

static void begin_period(struct set *set, unsigned pmd, uint64_t reset)
{
    const regmask others = ~BIT(pmd);

    counter_of(set, pmd)->value = counter_of(set, pmd)->last_reset = reset;
    set->overdue &= others;
    set->residual &= others;
    set->off_step &= others;
}

void period_load(struct set *set, unsigned pmd, uint64_t value)
{
    begin_period(set, pmd, value);
    set->rearm |= BIT(pmd);
}

void period_reset(struct context *context, struct set *set, regmask pmds, enum reset_kind kind)
{
    FOR_EACH_BIT (pmd, pmds)
        period_load(set, pmd, draw(context, counter_of(set, pmd), kind));
}

/* A clock is never sampled between its overflows, since each sample costs a timer interrupt. */
static bool is_in_step(const struct counter *counter, uint64_t period)
{
    return period == counter->step ||
           (counter->kind != HOST_EVENT_CLOCK && counter->step != 0 && period % counter->step == 0);
}

void period_follow_on(struct context *context, struct set *set, unsigned pmd, enum reset_kind kind)
{
    struct counter *counter = counter_of(set, pmd);
    const uint64_t reset = draw(context, counter, kind);
    /* The residue is negative if the sample came a little early. */
    int64_t residue = (int64_t)counter->value;

    if (!can_overflow(reset)) {
        period_load(set, pmd, reset);
        counter->value += residue > 0 ? (uint64_t)residue : 0;
        return;
    }
    /* Whole periods of a clock without a sample were spent in kernel mode, and notify nobody. */
    if (counter->kind == HOST_EVENT_CLOCK && !has_buffer(context) && residue > 0)
        residue = (int64_t)((uint64_t)residue % -reset);
    begin_period(set, pmd, reset);
    counter->value += (uint64_t)residue;
    if (residue > 0 && (uint64_t)residue >= -reset)
        set->overdue |= BIT(pmd);
    if (!is_in_step(counter, -reset)) {
        set->rearm |= BIT(pmd);
        set->off_step |= BIT(pmd);
    }
}

/* Any sample is near enough to an end that is half a step away. */
void period_lengthen(struct set *set, unsigned pmd)
{
    struct counter *counter = counter_of(set, pmd);
    const uint64_t extra = counter->value + counter->step / 2 + 1;

    counter->value -= extra;
    counter->last_reset -= extra;
    set->overdue &= ~BIT(pmd);
}

void period_reset_listed(struct context *context, struct set *set, enum reset_kind kind,
                         bool carries)
{
    FOR_EACH_BIT (pmd, set->reset_list) {
        /* IBS's count stands at its latest sample, however far the hardware has run on. */
        const bool is_at_overflow = counter_of(set, pmd)->value == 0 && !has_bit(set->named, pmd);

        if (has_bit(set->residual, pmd) && (carries || is_at_overflow))
            period_follow_on(context, set, pmd, kind);
        else
            period_reset(context, set, BIT(pmd), kind);
    }
    set->reset_list = 0;
}

void period_restart_all(struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        FOR_EACH_BIT (pmd, set->used) {
            if (counter_of(set, pmd)->long_reset != 0)
                period_reset(context, set, BIT(pmd), RESET_LONG);
        }
    }
}
