/* The rules of contract/, one at a time: overflow, backlog, period, sets, state and buffer. */
#include "contract_fixture.h"

#define TEN           UINT64_C(10)
#define BACKLOG_BOUND (UINT64_C(1) << 18)

/* Source 0 counts `events` and is then sampled at `ip`. Source 1 counts twice as many. */
static void take_sample(struct context *context, uint64_t events, uint64_t ip)
{
    overflow_take(context, &(struct record){{events, 2 * events}, .source = 0, .sample.ip = ip});
    buffer_publish(&context->buffer);
}

static void take_reading(struct context *context, uint64_t events, uint64_t time)
{
    overflow_take(context, &(struct record){{events, 2 * events}, time, .source = NO_SOURCE});
}

/* PMD 0 is `sampler` on source 0, and PMD 1 counts source 1. */
static struct context *started_with(pfarg_pmd_t sampler, uint32_t flags, unsigned entries)
{
    struct context *context = fixture_new(flags, entries, 0);

    fixture_write(context, 0, sampler)->step = -sampler.reg_value;
    fixture_write(context, 1, (pfarg_pmd_t){.reg_num = 1});
    fixture_start(context);
    return context;
}

static struct context *started(uint32_t flags, unsigned entries)
{
    return started_with(sampling_pmd(0, TEN), flags, entries);
}

static uint64_t value_of(const struct context *context, unsigned pmd)
{
    return fixture_read(context, 0, pmd).reg_value;
}

CASE(an_overflow_masks_and_its_message_earns_one_restart)
{
    struct context *context = started(PFM_FL_NOTIFY_BLOCK, 0);

    assert_int_equal(state_check_restart(context), -EBUSY);
    take_sample(context, TEN, 77);
    assert_int_equal(context->state, CONTEXT_MASKED);
    assert_int_equal(overflow_message(context).msg_ovfl_ip, 77);
    assert_int_equal(overflow_message(context).msg_ovfl_pmds[0], 1);
    assert_true(fixture_notify(context));
    assert_true(context->block_wanted);
    assert_int_equal(state_check_restart(context), 0);
    state_restart(context);
    assert_false(context->block_wanted);
    assert_int_equal(value_of(context, 0), PERIOD(TEN));
    assert_int_equal(state_check_restart(context), -EBUSY);
    fixture_free(context);
}

CASE(a_sample_between_overflows_is_no_overflow)
{
    struct context *context = started(0, 0);

    counter_of(context->active, 0)->step = TEN / 2;
    take_sample(context, TEN / 2, 0);
    assert_int_equal(context->state, CONTEXT_LOADED);
    take_sample(context, TEN / 2, 0);
    assert_int_equal(context->state, CONTEXT_MASKED);
    fixture_free(context);
}

CASE(a_message_that_cannot_be_sent_earns_no_restart_and_holds_nobody)
{
    struct context *context = started(PFM_FL_NOTIFY_BLOCK, 0);

    take_sample(context, TEN, 0);
    overflow_notified(context, false, true);
    assert_false(context->block_wanted);
    assert_int_equal(state_check_restart(context), -EBUSY);
    fixture_free(context);
}

CASE(a_target_that_perfmon2_let_run_on_is_uncounted_until_the_restart)
{
    struct context *context = started(0, 0);

    take_sample(context, TEN, 0);
    take_sample(context, TEN, 0);
    overflow_notified(context, true, false);
    take_reading(context, 3, 0);
    state_restart(context);
    assert_false(context->message_due);
    assert_int_equal(value_of(context, 0), PERIOD(TEN));
    assert_int_equal(value_of(context, 1), 2 * TEN);
    assert_true(has_bit(context->active->rearm, 0));
    fixture_free(context);
}

CASE(a_backlog_is_replayed_in_order_and_reads_are_as_of_each_overflow)
{
    struct context *context = started(0, 0);

    for (uint64_t ip = 1; ip <= 500; ip++)
        take_sample(context, TEN, ip);
    take_reading(context, 3, 0);
    for (uint64_t ip = 1; ip <= 500; ip++) {
        assert_true(fixture_notify(context));
        assert_int_equal(overflow_message(context).msg_ovfl_ip, ip);
        assert_int_equal(value_of(context, 0), 0);
        assert_int_equal(value_of(context, 1), 2 * TEN * ip);
        state_restart(context);
    }
    assert_int_equal(context->state, CONTEXT_LOADED);
    assert_int_equal(value_of(context, 0), PERIOD(TEN - 3));
    assert_true(backlog_is_empty(&context->backlog));
    fixture_free(context);
}

CASE(an_unload_makes_the_counts_whole_and_the_backlogs_samples_lost)
{
    struct context *context = started(0, 2);

    for (int i = 0; i < 7; i++)
        take_sample(context, TEN, 0);
    take_reading(context, 3, 0);
    state_unload(context);
    assert_int_equal(header_of(context)->hdr_count, 2);
    assert_int_equal(header_of(context)->hdr_lost, 5);
    assert_int_equal(value_of(context, 0), PERIOD(TEN - 3));
    assert_int_equal(value_of(context, 1), 2 * (7 * TEN + 3));
    fixture_free(context);
}

/* Returns the entries, or without a buffer the messages. */
static uint64_t replay_past_the_bound(struct context *context, uint64_t samples)
{
    uint64_t taken = 0;

    for (uint64_t i = 0; i < samples; i++)
        take_sample(context, TEN, 0);
    assert_int_equal(context->backlog.samples, BACKLOG_BOUND);
    while (fixture_notify(context)) {
        taken += has_buffer(context) ? header_of(context)->hdr_count : 1;
        state_restart(context);
    }
    overflow_count_lost(context, MISSING_STOPPED);
    assert_int_equal(value_of(context, 1), 2 * TEN * samples);
    return taken + context->buffer.header.hdr_count;
}

CASE(a_backlog_past_its_bound_loses_samples_and_never_counts)
{
    struct context *context = started(0, 100);

    assert_int_equal(replay_past_the_bound(context, 100 + BACKLOG_BOUND + 55), 100 + BACKLOG_BOUND);
    assert_int_equal(header_of(context)->hdr_lost, 55);
    assert_int_equal(value_of(context, 0), PERIOD(TEN));
    fixture_free(context);
}

CASE(without_a_buffer_the_overflows_past_the_bound_notify_with_the_next_sample)
{
    struct context *context = started(0, 0);
    uint64_t messages = replay_past_the_bound(context, 1 + BACKLOG_BOUND + 55);

    take_sample(context, TEN, 0);
    for (; fixture_notify(context); messages++)
        state_restart(context);
    assert_int_equal(messages, 1 + BACKLOG_BOUND + 55 + 1);
    fixture_free(context);
}

CASE(a_period_is_short_after_an_entry_and_long_after_a_restart)
{
    pfarg_pmd_t sampler = sampling_pmd(0, TEN);

    sampler.reg_short_reset = PERIOD(2 * TEN);
    sampler.reg_long_reset = PERIOD(3 * TEN);
    sampler.reg_reset_pmds[0] = BIT(1);

    struct context *context = started_with(sampler, 0, 2);
    take_sample(context, TEN, 0);
    assert_int_equal(value_of(context, 0), PERIOD(2 * TEN));
    assert_int_equal(value_of(context, 1), 0);
    take_sample(context, 2 * TEN, 0);
    assert_int_equal(value_of(context, 1), 4 * TEN);
    fixture_notify(context);
    state_restart(context);
    assert_int_equal(value_of(context, 0), PERIOD(3 * TEN));
    assert_int_equal(value_of(context, 1), 0);
    fixture_free(context);
}

CASE(a_hardware_counters_skid_counts_towards_the_next_period)
{
    struct context *context = started_with(sampling_pmd(0, 1000), 0, 10);

    counter_of(context->active, 0)->kind = HOST_EVENT_HARDWARE;
    take_sample(context, 1007, 0);
    assert_int_equal(value_of(context, 0), PERIOD(993));
    take_sample(context, 993 - 8, 0); /* early, as IBS's rounding makes it */
    assert_int_equal(header_of(context)->hdr_count, 2);
    assert_int_equal(value_of(context, 0), PERIOD(1000));
    fixture_free(context);
}

CASE(samples_that_all_come_a_little_early_give_their_true_period)
{
    struct context *context = started_with(sampling_pmd(0, 1000), 0, 100);

    counter_of(context->active, 0)->kind = HOST_EVENT_HARDWARE;
    for (uint64_t samples = 1; samples <= 50; samples++) {
        take_sample(context, 992, 0);
        assert_int_equal(header_of(context)->hdr_count, samples);
        assert_int_equal(entry_at(header_of(context), samples - 1, 0)->last_reset_val, PERIOD(992));
    }
    assert_int_equal(header_of(context)->hdr_lost, 0);
    fixture_free(context);
}

/* IBS rounds the period down, and after a context switch also what is left of it. */
CASE(a_sample_that_was_rounded_down_twice_ends_its_period)
{
    struct context *context = started_with(sampling_pmd(0, 1007), 0, 10);

    counter_of(context->active, 0)->kind = HOST_EVENT_HARDWARE;
    take_sample(context, 1007 - 15 - 15, 0);
    assert_int_equal(header_of(context)->hdr_count, 1);
    fixture_free(context);
}

/* After one sample, the period is 1000 while the kernel's step is 1400. */
static struct context *off_step(unsigned entries)
{
    pfarg_pmd_t sampler = sampling_pmd(0, 1000);

    sampler.reg_value = PERIOD(1400);

    struct context *context = started_with(sampler, 0, entries);
    counter_of(context->active, 0)->kind = HOST_EVENT_HARDWARE;
    take_sample(context, 1400, 0);
    take_reading(context, 1300, 0);
    return context;
}

CASE(a_stop_before_a_lengthened_periods_sample_loses_nothing)
{
    struct context *context = off_step(10);

    overflow_count_lost(context, MISSING_STOPPED);
    assert_int_equal(value_of(context, 0) - fixture_read(context, 0, 0).reg_last_reset_val, 1300);
    take_sample(context, 100, 0);
    assert_int_equal(header_of(context)->hdr_count, 2);
    assert_int_equal(entry_at(header_of(context), 1, 0)->last_reset_val, PERIOD(1400));
    assert_int_equal(header_of(context)->hdr_lost, 0);
    fixture_free(context);
}

CASE(a_backlog_that_ends_before_a_lengthened_periods_sample_loses_nothing)
{
    struct context *context = off_step(1);

    assert_true(fixture_notify(context));
    overflow_count_lost(context, MISSING_STOPPED);
    state_restart(context);
    take_sample(context, 100, 0);
    assert_int_equal(entry_at(header_of(context), 0, 0)->last_reset_val, PERIOD(1400));
    assert_int_equal(header_of(context)->hdr_lost, 0);
    fixture_free(context);
}

CASE(a_lengthened_period_does_not_hide_a_dropped_sample)
{
    struct context *context = off_step(10);

    take_reading(context, 200, 0);
    overflow_count_lost(context, MISSING_DROPPED);
    assert_int_equal(header_of(context)->hdr_lost, 1);
    fixture_free(context);
}

CASE(random_periods_fill_their_mask_and_add_up_to_the_events)
{
    pfarg_pmd_t sampler = sampling_pmd(0, TEN);
    uint64_t drawn = 0;
    uint64_t sum = 0;

    sampler.reg_flags |= PFM_REGFL_RANDOM;
    sampler.reg_random_mask = 0x15;

    struct context *context = started_with(sampler, 0, 1000);
    counter_of(context->active, 0)->step = 1;
    for (uint64_t events = 1; events <= 5000; events++)
        take_sample(context, 1, events);
    for (uint64_t i = 0; i < header_of(context)->hdr_count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(header_of(context), i, 0);

        sum -= entry->last_reset_val;
        assert_int_equal(entry->ip, sum);
        drawn |= BIT(-entry->last_reset_val - TEN);
    }
    assert_int_equal(drawn, 0x330033); /* the eight subsets of the mask */
    assert_int_equal(sum + value_of(context, 0) - fixture_read(context, 0, 0).reg_last_reset_val,
                     5000);
    fixture_free(context);
}

CASE(timed_sets_rotate_by_rising_id_on_the_targets_time)
{
    static const uint16_t TURNS[] = {0, 3, 7, 0};
    struct context *context = fixture_new(0, 0, 0);

    fixture_set(context, 7, PFM_SETFL_TIME_SWITCH, 1);
    fixture_set(context, 0, PFM_SETFL_TIME_SWITCH, 1);
    fixture_set(context, 3, PFM_SETFL_TIME_SWITCH, 1);
    fixture_start(context);
    for (size_t turn = 0; turn < COUNT_OF(TURNS); turn++) {
        take_reading(context, 0, SHORTEST_SLICE_NS - 1);
        assert_int_equal(context->active->id, TURNS[turn]);
        take_reading(context, 0, 1);
    }
    assert_int_equal(context->sets[0]->runs, 2);
    assert_int_equal(context->sets[0]->duration, 2 * SHORTEST_SLICE_NS);
    assert_int_equal(context->sets[2]->runs, 1);
    fixture_free(context);
}

CASE(a_switch_to_other_events_waits_for_the_driver_and_loses_nothing)
{
    static char other_events;
    struct context *context = fixture_new(0, 10, 0);
    pfarg_pmd_t sampler = sampling_pmd(0, TEN);

    fixture_set(context, 0, PFM_SETFL_OVFL_SWITCH, 0);
    fixture_set(context, 1, 0, 0)->events = (struct events *)&other_events;
    sampler.reg_ovfl_switch_cnt = 1;
    fixture_write(context, 0, sampler)->step = TEN;
    fixture_start(context);
    for (int i = 0; i < 3; i++)
        take_sample(context, TEN, 0);
    assert_true(sets_switch_is_due(context));
    assert_int_equal(context->active->id, 0);
    assert_int_equal(header_of(context)->hdr_count, 3);
    assert_int_equal(header_of(context)->hdr_lost, 0);
    fixture_free(context);
}

CASE(deleting_the_active_set_enters_the_next)
{
    struct context *context = fixture_new(PFMC_FL_RELAXED, 0, 0);
    struct set *set = NULL;

    fixture_set(context, 5, 0, 0);
    fixture_start(context);
    sets_delete(context, context->active);
    assert_int_equal(context->active->id, 5);
    assert_int_equal(context->active->runs, 1);
    assert_int_equal(sets_find(context, 0, &set), -EINVAL);
    fixture_free(context);
}

CASE(an_early_restart_is_a_new_batch_and_no_fill)
{
    struct context *strict = started(0, 3);
    struct context *relaxed = started(PFMC_FL_RELAXED, 3);

    take_sample(strict, TEN, 0);
    assert_false(state_restart_early(strict));
    assert_int_equal(state_check_restart(strict), -EBUSY);
    take_sample(relaxed, TEN, 0);
    assert_true(state_restart_early(relaxed));
    assert_int_equal(header_of(relaxed)->hdr_count, 0);
    assert_int_equal(header_of(relaxed)->hdr_overflows, 1);
    assert_int_equal(header_of(relaxed)->hdr_fills, 0);
    for (int i = 0; i < 3; i++)
        take_sample(relaxed, TEN, 0);
    assert_false(state_restart_early(relaxed));
    assert_int_equal(header_of(relaxed)->hdr_overflows, 2);
    assert_int_equal(header_of(relaxed)->hdr_fills, 1);
    fixture_free(strict);
    fixture_free(relaxed);
}

CASE(a_drain_moves_whole_entries_and_makes_room)
{
    struct context *context = started(0, 3);

    for (uint64_t ip = 1; ip <= 3; ip++)
        take_sample(context, TEN, ip);
    assert_int_equal(buffer_check_drain(&context->buffer, ENTRY_SIZE - 1), -ENOSPC);
    assert_false(state_can_unmask(context));
    assert_int_equal(buffer_check_drain(&context->buffer, 3 * ENTRY_SIZE - 1), 2 * ENTRY_SIZE);
    buffer_drain(&context->buffer, 2 * ENTRY_SIZE);
    assert_int_equal(header_of(context)->hdr_count, 1);
    assert_int_equal(entry_at(header_of(context), 0, 0)->ip, 3);
    assert_int_equal(header_of(context)->hdr_overflows, 1);
    assert_true(state_can_unmask(context));
    fixture_free(context);
}

CASE(a_count_that_missed_events_is_refused_until_it_is_written)
{
    struct context *context = started(0, 0);

    registers_invalidate(context->active, BIT(1), EBUSY, "the test says so");
    assert_int_equal(registers_read_pmd(context, &(pfarg_pmd_t){.reg_num = 1}), -EBUSY);
    assert_int_equal(value_of(context, 0), PERIOD(TEN));
    fixture_write(context, 1, (pfarg_pmd_t){.reg_num = 1, .reg_value = 4});
    assert_int_equal(value_of(context, 1), 4);
    fixture_free(context);
}
