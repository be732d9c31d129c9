/* The contract's outcome is perfmon2's, however late each record, message and restart comes. */
#include "contract_fixture.h"

#include <string.h>

#define PLANS 5000

static struct plan plan;
static struct outcome seen, ideal;

/* The kernel samples a source at a divisor of all its periods, if no other PMD can move them. */
static uint64_t step_of(unsigned source)
{
    for (uint64_t step = plan.sets > 1 ? 1 : 24; step > 1; step--) {
        bool divides = true;

        for (unsigned pmd = 0; pmd < plan.pmds; pmd++) {
            const pfarg_pmd_t *write = &plan.writes[0][pmd];
            divides &= write->reg_reset_pmds[0] == 0 &&
                       (plan.events[0][pmd] != source ||
                        (-write->reg_value % step | -write->reg_long_reset % step |
                         -write->reg_short_reset % step) == 0);
        }
        if (divides)
            return step;
    }
    return 1;
}

static struct context *planned_context(void)
{
    struct context *context = fixture_new(0, plan.entries, plan.pmds);

    for (unsigned set = 0; set < plan.sets; set++) {
        fixture_set(context, (uint16_t)set, plan.sets > 1 ? PFM_SETFL_OVFL_SWITCH : 0, 0);
        for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
            fixture_write(context, (int)plan.events[set][pmd], plan.writes[set][pmd])->step =
                step_of(plan.events[set][pmd]);
    }
    fixture_start(context);
    return context;
}

static void note_message(const struct context *context)
{
    const pfarg_ovfl_msg_t message = overflow_message(context);
    struct overflow *overflow = outcome_add(&seen);

    overflow->set = message.msg_active_set;
    overflow->pmd = next_bit(message.msg_ovfl_pmds[0], 0);
    overflow->position = message.msg_ovfl_ip;
    overflow->last_reset = fixture_read(context, overflow->set, overflow->pmd).reg_last_reset_val;
    for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
        overflow->values[pmd] = fixture_read(context, overflow->set, pmd).reg_value;
}

/* Takes the next step towards a restart. False if the context is not masked. */
static bool serve(struct context *context)
{
    if (fixture_notify(context))
        return true;
    if (context->state != CONTEXT_MASKED)
        return false;
    seen.messages++;
    if (plan.entries > 0)
        outcome_add_entries(&seen, &plan, header_of(context));
    else
        note_message(context);
    assert_int_equal(state_check_restart(context), 0);
    state_restart(context);
    return true;
}

static void run_late(struct dice *dice)
{
    struct context *context = planned_context();
    const unsigned mean_delay = 1U << roll(dice, 0, 9);
    struct record record = {0};
    uint64_t steps[PLAN_EVENTS];
    uint64_t counts[PLAN_EVENTS] = {0};

    for (unsigned source = 0; source < PLAN_EVENTS; source++)
        steps[source] = step_of(source);
    for (unsigned position = 0; position < PLAN_LENGTH; position++) {
        const unsigned source = plan.work[position];
        const bool is_sample = ++counts[source] % steps[source] == 0;

        record.counts[source]++;
        record.source = is_sample ? (int)source : NO_SOURCE;
        record.sample.ip = position;
        if (is_sample || roll(dice, 0, 7) == 0 || position == PLAN_LENGTH - 1) {
            overflow_take(context, &record);
            buffer_publish(&context->buffer);
            overflow_count_lost(context, MISSING_LATE);
            record = (struct record){0};
        }
        while (roll(dice, 1, mean_delay) == 1 && serve(context))
            continue;
    }
    while (serve(context))
        continue;
    state_unload(context);
    if (plan.entries > 0)
        outcome_add_entries(&seen, &plan, header_of(context));
    for (unsigned set = 0; set < plan.sets; set++)
        for (unsigned pmd = 0; pmd < plan.pmds; pmd++)
            seen.values[set][pmd] = fixture_read(context, set, pmd).reg_value;
    fixture_free(context);
}

CASE(every_overflow_is_the_same_whatever_the_delay)
{
    for (unsigned number = 0; number < PLANS; number++) {
        struct dice dice = dice_for(~number);

        plan_at_random(&plan, number);
        ideal_outcome(&plan, &ideal);
        memset(&seen, 0, offsetof(struct outcome, overflows));
        run_late(&dice);
        assert_same_outcome(&plan, &seen, &ideal, true);
    }
}

/* Samples are dropped as by a full ring, and the unload may find any part of the backlog left. */
static void run_with_losses(struct dice *dice)
{
    struct context *context = fixture_new(0, roll(dice, 1, 12), 0);
    const unsigned mean_delay = 1U << roll(dice, 0, 9);
    const unsigned dropped_of_8 = roll(dice, 0, 7);
    const uint64_t period = roll(dice, 1, 20);
    const unsigned length = roll(dice, 1, 600);
    struct record record = {0};
    uint64_t entries = 0;

    fixture_write(context, 0, sampling_pmd(0, period))->step = period;
    fixture_write(context, 0, (pfarg_pmd_t){.reg_num = 1});
    fixture_start(context);
    for (unsigned events = 1; events <= length; events++) {
        const bool is_sample = events % period == 0 && roll(dice, 0, 7) >= dropped_of_8;

        record.counts[0]++;
        record.source = is_sample ? 0 : NO_SOURCE;
        if (is_sample || events == length) {
            overflow_take(context, &record);
            buffer_publish(&context->buffer);
            record = (struct record){0};
        }
        fixture_notify(context);
        if (context->state == CONTEXT_MASKED && roll(dice, 1, mean_delay) == 1) {
            entries += header_of(context)->hdr_count;
            state_restart(context);
        }
    }
    overflow_count_lost(context, MISSING_STOPPED);
    state_unload(context);
    assert_int_equal(fixture_read(context, 0, 1).reg_value, length);
    assert_int_equal(entries + header_of(context)->hdr_count + header_of(context)->hdr_lost,
                     length / period);
    fixture_free(context);
}

CASE(every_overflow_is_an_entry_or_is_counted_as_lost)
{
    for (unsigned number = 0; number < PLANS; number++) {
        struct dice dice = dice_for(number);

        run_with_losses(&dice);
    }
}
