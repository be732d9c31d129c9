/* Rules 46 to 59, 61 and 62: overflow and restart without a buffer. */
#include "support.h"

#define RANDOM_MASK   0x35
#define RANDOM_ROUNDS 40

CASE(rule_046_the_last_event_of_a_period_queues_one_message)
{
    const int cpu = pin_to_cpu(0);
    const int fd = notifying_context(gettid(), 0);

    cause(EVENT_A, SCENE_PERIOD - 1);
    assert_no_message(fd);
    cause(EVENT_A, 1);

    const pfarg_ovfl_msg_t message = next_message(fd, PFM_MSG_OVFL);
    const uint64_t overflowed[PFM_PMD_BV] = {BIT(0)};
    assert_memory_equal(message.msg_ovfl_pmds, overflowed, sizeof(overflowed));
    assert_int_equal(message.msg_active_set, 0);
    assert_int_equal(message.msg_ovfl_cpu, cpu);
    assert_true(is_workload_address(message.msg_ovfl_ip));
    assert_int_equal(set_info(fd, 0).set_ovfl_pmds[0], BIT(0));
    assert_no_message(fd);
    close(fd);
}

CASE(rule_046_differs_counters_that_overflow_together_notify_in_turn)
{
    const int fd = notifying_context(gettid(), 0);

    program_sampler(fd, 1, EVENT_A, SCENE_PERIOD);
    for (int round = 0; round < 3; round++) {
        uint64_t notified = 0;

        cause(EVENT_A, SCENE_PERIOD);
        for (int counter = 0; counter < 2; counter++) {
            const uint64_t overflowed = next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0];

            assert_int_equal(__builtin_popcountll(overflowed), 1);
            notified |= overflowed;
            assert_ok(pfm_restart(fd));
        }
        assert_int_equal(notified, BIT(0) | BIT(1));
        assert_no_message(fd);
    }
    close(fd);
}

CASE(rule_047_an_overflow_freezes_every_counter)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, 0);

    worker_cause(&worker, EVENT_B, 4);
    worker_cause(&worker, EVENT_A, 5 * SCENE_PERIOD + 3);
    worker_cause(&worker, EVENT_B, 100);
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_int_equal(pmd_value(fd, 1), 4);
    next_message(fd, PFM_MSG_OVFL);
    assert_no_message(fd);
    close(fd);
    worker_end(&worker);
}

CASE(rule_048_a_restart_loads_the_long_reset_and_other_counters_go_on)
{
    const int fd = notifying_context(gettid(), 0);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_long_reset = PERIOD(30);
    write_pmd(fd, pmd);
    cause(EVENT_B, 4);
    cause(EVENT_A, 15);
    cause(EVENT_B, 100);
    next_message(fd, PFM_MSG_OVFL);
    assert_ok(pfm_restart(fd));
    assert_int_equal(read_pmd(fd, 0, 0).reg_value, PERIOD(30));
    assert_int_equal(read_pmd(fd, 0, 0).reg_last_reset_val, PERIOD(30));

    cause(EVENT_B, 2);
    cause(EVENT_A, 29);
    assert_int_equal(pmd_value(fd, 1), 6);
    assert_no_message(fd);
    cause(EVENT_A, 1);
    next_message(fd, PFM_MSG_OVFL);
    close(fd);
}

CASE(rule_048_a_long_reset_of_zero_never_overflows_again)
{
    const int fd = counting_context(gettid());

    write_pmd(fd, (pfarg_pmd_t){.reg_flags = PFM_REGFL_OVFL_NOTIFY, .reg_value = PERIOD(5)});
    cause(EVENT_A, 5);
    next_message(fd, PFM_MSG_OVFL);
    assert_ok(pfm_restart(fd));
    cause(EVENT_A, 50);
    assert_int_equal(pmd_value(fd, 0), 50);
    assert_no_message(fd);
    close(fd);
}

CASE(rule_049_a_pmd_in_the_reset_vector_takes_its_own_long_reset)
{
    const int fd = notifying_context(gettid(), 0);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_reset_pmds[0] = BIT(1);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 1, .reg_long_reset = 700, .reg_short_reset = 300});
    write_pmd(fd, pmd);
    cause(EVENT_B, 4);
    cause(EVENT_A, 10);
    assert_int_equal(pmd_value(fd, 1), 4);
    assert_ok(pfm_restart(fd));
    cause(EVENT_B, 1);
    assert_int_equal(read_pmd(fd, 0, 1).reg_value, 701);
    assert_int_equal(read_pmd(fd, 0, 1).reg_last_reset_val, 700);
    close(fd);
}

CASE(rule_050_an_overflow_without_notify_masks_until_the_next_load)
{
    const int fd = notifying_context(gettid(), 0);

    write_pmd(fd, (pfarg_pmd_t){.reg_value = PERIOD(10), .reg_long_reset = PERIOD(10)});
    cause(EVENT_A, 15);
    cause(EVENT_B, 100);
    assert_no_message(fd);
    assert_errno(pfm_restart(fd), EBUSY);
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_int_equal(pmd_value(fd, 1), 0);

    assert_ok(pfm_unload_context(fd));
    load_and_start(fd, gettid());
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 1), 3);
    close(fd);
}

CASE(rule_051_a_restart_before_any_overflow_is_ebusy)
{
    const int fd = notifying_context(gettid(), 0);

    cause(EVENT_A, 5);
    assert_errno(pfm_restart(fd), EBUSY);
    assert_int_equal(pmd_value(fd, 0), PERIOD(5));
    close(fd);

    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    cause(EVENT_A, 2 * SCENE_PERIOD);
    assert_errno(pfm_restart(sampler.fd), EBUSY);
    assert_int_equal(sampler.header->hdr_count, 2);
    close_sampler(&sampler);
}

CASE(rule_052_a_notification_earns_one_restart)
{
    const int fd = masked_context();

    assert_int_equal(pfm_restart(fd), 0);
    assert_errno(pfm_restart(fd), EBUSY);
    close(fd);
}

CASE(rule_053_a_start_does_not_unmask)
{
    const int fd = masked_context();

    assert_int_equal(pfm_start(fd, NULL), 0);
    cause(EVENT_B, 100);
    assert_int_equal(pmd_value(fd, 1), 0);
    assert_ok(pfm_restart(fd));
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 1), 3);
    close(fd);
}

CASE(rule_054_a_restart_does_not_start)
{
    const int fd = masked_context();

    assert_ok(pfm_stop(fd));
    assert_int_equal(pfm_restart(fd), 0);
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD));
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD - 3));
    close(fd);
}

CASE(rule_055_a_value_written_while_masked_yields_to_its_long_reset)
{
    const int fd = masked_context();
    pfarg_pmd_t pmd = sampling_pmd(0, 500);

    pmd.reg_long_reset = PERIOD(20);
    write_pmd(fd, pmd);
    assert_int_equal(pmd_value(fd, 0), PERIOD(500));
    assert_int_equal(set_info(fd, 0).set_ovfl_pmds[0], 0);
    assert_ok(pfm_restart(fd));
    assert_int_equal(pmd_value(fd, 0), PERIOD(20));
    cause(EVENT_A, 20);
    next_message(fd, PFM_MSG_OVFL);
    close(fd);
}

/* Overflows many times, each after exactly the period in force. Gives the bits that lengthened one.
 */
static uint64_t bits_added_to_periods(uint32_t flags)
{
    const int fd = counting_context(gettid());
    pfarg_pmd_t pmd = sampling_pmd(0, 10);
    uint64_t added = 0;

    pmd.reg_flags |= flags;
    pmd.reg_random_mask = RANDOM_MASK;
    write_pmd(fd, pmd);
    assert_int_equal(pmd_value(fd, 0), PERIOD(10));
    for (int round = 0; round < RANDOM_ROUNDS; round++) {
        const uint64_t loaded = read_pmd(fd, 0, 0).reg_last_reset_val;

        added |= PERIOD(10) - loaded;
        assert_in_range(-loaded, 10, 10 + RANDOM_MASK);
        cause(EVENT_A, -loaded - 1);
        assert_int_equal(pmd_value(fd, 0), PERIOD(1));
        cause(EVENT_A, 1);
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
    return added;
}

CASE(rule_056_a_random_reset_lengthens_the_period_within_its_mask)
{
    assert_int_equal(bits_added_to_periods(PFM_REGFL_RANDOM), RANDOM_MASK);
}

CASE(rule_057_a_random_mask_without_its_flag_does_nothing)
{
    assert_int_equal(bits_added_to_periods(0), 0);
}

CASE(rule_058_differs_the_queue_is_deeper_than_eight)
{
    const int fd = notifying_context(gettid(), 0);

    for (int i = 0; i < 20; i++) {
        cause(EVENT_A, SCENE_PERIOD);
        assert_ok(pfm_restart(fd));
    }
    for (int i = 0; i < 20; i++)
        next_message(fd, PFM_MSG_OVFL);
    assert_no_message(fd);
    close(fd);
}

CASE(rule_059_no_msg_signals_and_queues_nothing)
{
    const int fd = notifying_context(gettid(), PFM_FL_OVFL_NO_MSG);

    record_signal(SIGIO);
    request_signal(fd, getpid(), 0);
    for (unsigned round = 1; round <= 12; round++) {
        cause(EVENT_A, SCENE_PERIOD);
        WAIT_UNTIL(signals_seen.count == round);
        assert_int_equal(pfm_restart(fd), 0);
        assert_false(has_message(fd));
    }
    close(fd);
}

CASE(rule_061_differs_a_restart_of_a_sleeping_target_acts_at_once)
{
    struct worker worker = worker_process();
    const struct sampler sampler = running_sampler(worker.tid, 0, 2);

    worker_cause(&worker, EVENT_A, 2 * SCENE_PERIOD);
    next_message(sampler.fd, PFM_MSG_OVFL);
    assert_int_equal(pfm_restart(sampler.fd), 0);
    assert_int_equal(sampler.header->hdr_count, 0);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(SCENE_PERIOD));
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE(rule_062_a_message_names_the_process_and_the_thread)
{
    struct worker worker = worker_thread();
    const int fd = notifying_context(worker.tid, 0);

    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    const pfarg_ovfl_msg_t message = next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(message.msg_ovfl_pid, getpid());
    assert_int_equal(message.msg_ovfl_tid, worker.tid);
    close(fd);
    worker_end(&worker);
}

CASE(a_rewrite_at_5000_of_10000_puts_the_next_overflow_at_15000)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_FAULTS);
    program_sampler(fd, 1, EVENT_FAULTS, 10000);
    load_and_start(fd, worker.tid);
    worker_cause(&worker, EVENT_FAULTS, 5000);
    write_pmd(fd, sampling_pmd(1, 10000));
    worker_cause(&worker, EVENT_FAULTS, 9999);
    assert_no_message(fd);
    worker_cause(&worker, EVENT_FAULTS, 1);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 0), 15000);
    close(fd);
    worker_end(&worker);
}
