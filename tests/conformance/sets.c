/* Rules 87 to 95: event sets. */
#include "frontends.h"
#include "support.h"

#define TIMED    PFM_SETFL_TIME_SWITCH
#define MAX_SETS 4096

static int try_create_set(int fd, uint16_t set, uint32_t flags, uint64_t timeout)
{
    return pfm_create_evtsets(
        fd, &(pfarg_setdesc_t){.set_id = set, .set_flags = flags, .set_timeout = timeout}, 1);
}

static int try_delete_set(int fd, uint16_t set)
{
    return pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = set}, 1);
}

/* Its PMD 0 counts `event`. */
static void counting_set(int fd, uint16_t set, uint32_t flags, uint64_t timeout, enum event event)
{
    create_set(fd, set, flags, timeout);
    program(fd, event, (pfarg_pmd_t){.reg_set = set});
}

/* It is left at the `overflows`th period of EVENT_A. */
static void switching_set(int fd, uint16_t set, uint32_t pmd_flags, uint64_t overflows)
{
    pfarg_pmd_t pmd = sampling_pmd(0, SCENE_PERIOD);

    pmd.reg_set = set;
    pmd.reg_flags = pmd_flags;
    pmd.reg_ovfl_switch_cnt = overflows;
    create_set(fd, set, PFM_SETFL_OVFL_SWITCH, 0);
    program(fd, EVENT_A, pmd);
}

/* An engine outside the program switches late: by the end of the next call. */
static void await_switch(int fd)
{
    if (!frontend()->inside)
        set_info(fd, 0);
}

static void compute_until_runs(int fd, unsigned set, uint64_t runs)
{
    while (set_info(fd, set).set_runs < runs)
        cause(EVENT_CLOCK, MILLISECOND);
}

CASE(rule_087_set_0_describes_the_registers_and_counts_loads)
{
    const int fd = new_context(0);
    const pfarg_setinfo_t fresh = set_info(fd, 0);

    assert_int_equal(fresh.set_runs, 0);
    assert_int_equal(fresh.set_act_duration, 0);
    assert_int_equal(fresh.set_timeout, 0);
    assert_int_equal(fresh.set_avail_pmcs[0] & COUNTER_PMDS,
                     fresh.set_avail_pmds[0] & COUNTER_PMDS);
    assert_int_equal((fresh.set_avail_pmds[0] & COUNTER_PMDS) | (has_hardware_pmu() ? 0xc : 0),
                     0xf);
    for (unsigned loads = 1; loads <= 2; loads++) {
        assert_ok(try_load(fd, gettid()));
        assert_int_equal(set_info(fd, 0).set_runs, loads);
        assert_ok(pfm_start(fd, NULL));
        assert_int_equal(set_info(fd, 0).set_runs, loads);
        assert_ok(pfm_unload_context(fd));
    }
    close(fd);
}

CASE(rule_088_sets_cannot_change_while_loaded)
{
    const int fd = counting_context(gettid());

    assert_errno(try_create_set(fd, 1, 0, 0), EBUSY);
    assert_errno(try_delete_set(fd, 0), EBUSY);
    assert_errno(pfm_create_evtsets(fd, &(pfarg_setdesc_t){0}, 0), EBUSY);
    assert_ok(pfm_unload_context(fd));
    assert_ok(try_create_set(fd, 1, 0, 0));
    close(fd);
}

CASE(rule_089_both_switch_flags_or_a_timeout_of_zero_are_einval)
{
    const int fd = new_context(0);

    assert_errno(try_create_set(fd, 1, TIMED | PFM_SETFL_OVFL_SWITCH, MILLISECOND), EINVAL);
    assert_errno(try_create_set(fd, 1, TIMED, 0), EINVAL);
    create_set(fd, 1, 0x100 | PFM_SETFL_OVFL_SWITCH, 0);
    assert_int_equal(set_info(fd, 1).set_flags, 0x100 | PFM_SETFL_OVFL_SWITCH);
    close(fd);
}

CASE(rule_089_differs_any_timeout_is_accepted_and_a_slice_lasts_a_millisecond)
{
    pfarg_setdesc_t set = {.set_flags = TIMED, .set_timeout = 1};
    const int fd = new_context(0);

    assert_ok(pfm_create_evtsets(fd, &set, 1));
    assert_int_equal(set.set_timeout, 1);
    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, gettid());
    compute_until_runs(fd, 0, 6);
    assert_ok(pfm_stop(fd));

    const pfarg_setinfo_t info = set_info(fd, 0);
    assert_true(info.set_act_duration >= (info.set_runs - 1) * MILLISECOND);
    close(fd);
}

#define BATCH 50

static uint64_t runs_of(const pfarg_setinfo_t sets[3])
{
    return sets[0].set_runs + sets[1].set_runs + sets[2].set_runs;
}

CASE(rule_090_timed_sets_rotate_by_rising_id_and_are_not_scaled)
{
    static const uint16_t IDS[] = {0, 7, 3};
    pfarg_setinfo_t sets[] = {{.set_id = 0}, {.set_id = 3}, {.set_id = 7}};
    struct worker worker = worker_process();
    const int fd = new_context(0);
    uint64_t counts[3] = {0};
    uint64_t caused = 0;

    for (size_t i = 0; i < COUNT_OF(IDS); i++)
        counting_set(fd, IDS[i], TIMED, 2 * MILLISECOND, EVENT_FAULTS);
    load_and_start(fd, worker.tid);
    assert_ok(pfm_getinfo_evtsets(fd, sets, 3));
    while (sets[2].set_runs < 4) {
        const uint64_t runs = runs_of(sets);
        uint64_t gains[3];

        worker_cause(&worker, EVENT_FAULTS, BATCH);
        caused += BATCH;
        for (size_t i = 0; i < 3; i++) {
            gains[i] = read_pmd(fd, sets[i].set_id, 0).reg_value - counts[i];
            counts[i] += gains[i];
        }
        assert_ok(pfm_getinfo_evtsets(fd, sets, 3));
        assert_in_range(sets[1].set_runs, sets[2].set_runs, sets[0].set_runs);
        assert_in_range(sets[0].set_runs - sets[2].set_runs, 0, 1);

        assert_int_equal(counts[0] + counts[1] + counts[2], caused);
        if (runs_of(sets) == runs)
            assert_int_equal(gains[(runs - 1) % 3], BATCH);
    }
    for (size_t i = 0; i < 3; i++)
        assert_int_not_equal(counts[i], 0);
    close(fd);
    worker_end(&worker);
}

CASE(rule_091_rotation_ends_on_a_set_without_a_switch_flag)
{
    const int fd = new_context(0);

    counting_set(fd, 0, TIMED, MILLISECOND, EVENT_A);
    counting_set(fd, 1, 0, MILLISECOND, EVENT_A);
    load_and_start(fd, gettid());
    compute_until_runs(fd, 1, 1);
    cause(EVENT_CLOCK, 10 * MILLISECOND);
    cause(EVENT_A, 8);
    assert_int_equal(set_info(fd, 0).set_runs, 1);
    assert_int_equal(set_info(fd, 1).set_runs, 1);
    assert_int_equal(read_pmd(fd, 0, 0).reg_value, 0);
    assert_int_equal(read_pmd(fd, 1, 0).reg_value, 8);
    close(fd);
}

CASE(rule_092_a_sleeping_targets_sets_do_not_switch)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);

    counting_set(fd, 0, TIMED, 10 * MILLISECOND, EVENT_FAULTS);
    counting_set(fd, 1, 0, 0, EVENT_FAULTS);
    WAIT_UNTIL(thread_state(worker.tid) == 'S');
    load_and_start(fd, worker.tid);
    sleep_ms(50);
    assert_int_equal(set_info(fd, 1).set_runs, 0);
    assert_in_range(set_info(fd, 0).set_timeout, 1, 10 * MILLISECOND);
    worker_cause(&worker, EVENT_CLOCK, 15 * MILLISECOND);
    WAIT_UNTIL(set_info(fd, 1).set_runs == 1);
    close(fd);
    worker_end(&worker);
}

CASE(rule_093_a_notified_overflow_switches_at_the_restart)
{
    const int fd = new_context(0);

    switching_set(fd, 0, PFM_REGFL_OVFL_NOTIFY, 1);
    switching_set(fd, 4, PFM_REGFL_OVFL_NOTIFY, 1);
    load_and_start(fd, gettid());
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_active_set, 0);
    assert_int_equal(set_info(fd, 4).set_runs, 0);
    assert_ok(pfm_restart(fd));
    assert_int_equal(set_info(fd, 4).set_runs, 1);

    /* The outgoing set's PMD is reset only when its set comes round again. */
    assert_int_equal(pmd_value(fd, 0), 0);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_active_set, 4);
    assert_ok(pfm_restart(fd));
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD));
    assert_int_equal(set_info(fd, 0).set_runs, 2);
    close(fd);
}

CASE(rule_093_an_overflow_without_notify_switches_at_once)
{
    const int fd = new_context(0);

    switching_set(fd, 0, 0, 1);
    counting_set(fd, 1, 0, 0, EVENT_B);
    load_and_start(fd, gettid());
    cause(EVENT_B, 100);
    cause(EVENT_A, SCENE_PERIOD);
    await_switch(fd);
    assert_int_equal(set_info(fd, 1).set_runs, 1);
    cause(EVENT_B, 3);
    assert_int_equal(read_pmd(fd, 1, 0).reg_value, 3);
    assert_no_message(fd);
    close(fd);
}

CASE(rule_093_with_a_buffer_the_nth_overflow_switches_and_entries_name_their_set)
{
    static const uint16_t EXPECTED[] = {0, 0, 0, 2, 2, 0, 0, 0, 2};
    const struct sampler sampler = new_sampler(0, 20, 0);

    switching_set(sampler.fd, 0, PFM_REGFL_OVFL_NOTIFY, 3);
    switching_set(sampler.fd, 2, PFM_REGFL_OVFL_NOTIFY, 2);
    load_and_start(sampler.fd, gettid());
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
        cause(EVENT_A, SCENE_PERIOD);
        assert_int_equal(samples_in(&sampler), i + 1);
        assert_int_equal(entry_at(sampler.header, i, 0)->set, EXPECTED[i]);
    }
    assert_int_equal(read_pmd(sampler.fd, 2, 0).reg_ovfl_switch_cnt, 1);
    close_sampler(&sampler);
}

CASE(rule_093_timed_and_overflow_sets_mix_in_one_chain)
{
    const int fd = new_context(0);

    counting_set(fd, 0, TIMED, MILLISECOND, EVENT_B);
    switching_set(fd, 1, 0, 1);
    load_and_start(fd, gettid());
    for (unsigned round = 1; round <= 3; round++) {
        compute_until_runs(fd, 1, round);
        cause(EVENT_CLOCK, 3 * MILLISECOND);
        cause(EVENT_A, SCENE_PERIOD - 1);
        assert_int_equal(set_info(fd, 0).set_runs, round);
        cause(EVENT_A, 1);
        await_switch(fd);
        assert_int_equal(set_info(fd, 0).set_runs, round + 1);
    }
    close(fd);
}

CASE(rule_094_redefining_a_set_clears_its_pmcs_and_statistics_and_keeps_its_pmds)
{
    const int fd = counting_context(gettid());

    cause(EVENT_A, 6);
    assert_ok(pfm_unload_context(fd));
    assert_int_not_equal(set_info(fd, 0).set_act_duration, 0);
    create_set(fd, 0, 0, 0);
    assert_int_equal(set_info(fd, 0).set_runs, 0);
    assert_int_equal(set_info(fd, 0).set_act_duration, 0);
    load_and_start(fd, gettid());
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(fd, 0), 6);
    close(fd);
}

CASE(rule_095_a_missing_set_is_einval_and_set_0_can_be_deleted)
{
    const int fd = new_context(0);

    counting_set(fd, 5, 0, 0, EVENT_A);
    assert_errno(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){.set_id = 3}, 1), EINVAL);
    assert_errno(try_delete_set(fd, 3), EINVAL);
    assert_int_equal(try_delete_set(fd, 0), 0);
    assert_errno(try_load(fd, gettid()), EINVAL);

    assert_ok(pfm_load_context(fd, &(pfarg_load_t){.load_pid = gettid(), .load_set = 5}));
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 4);
    assert_int_equal(read_pmd(fd, 5, 0).reg_value, 4);
    assert_ok(pfm_unload_context(fd));
    assert_ok(try_delete_set(fd, 5));
    assert_errno(try_load(fd, gettid()), EINVAL);
    close(fd);
}

CASE(a_start_on_another_set_switches_to_it)
{
    const int fd = new_context(0);

    counting_set(fd, 0, 0, 0, EVENT_A);
    counting_set(fd, UINT16_MAX, 0, 0, EVENT_A);
    load_and_start(fd, gettid());
    cause(EVENT_A, 2);
    assert_ok(pfm_start(fd, &(pfarg_start_t){.start_set = UINT16_MAX}));
    cause(EVENT_A, 3);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 4);
    assert_int_equal(read_pmd(fd, 0, 0).reg_value, 2);
    assert_int_equal(read_pmd(fd, UINT16_MAX, 0).reg_value, 7);
    assert_int_equal(set_info(fd, UINT16_MAX).set_runs, 1);
    close(fd);
}

CASE(differs_a_context_has_at_most_4096_sets)
{
    pfarg_setdesc_t sets[64] = {0};
    const int fd = new_context(0);

    for (unsigned set = 0; set < MAX_SETS; set++) {
        sets[set % 64].set_id = (uint16_t)set;
        if (set % 64 == 63)
            assert_ok(pfm_create_evtsets(fd, sets, 64));
    }
    assert_errno(try_create_set(fd, MAX_SETS, 0, 0), ENOSPC);
    assert_logged("4096");
    assert_ok(try_create_set(fd, MAX_SETS - 1, 0, 0));
    close(fd);
}

CASE(defect_07_an_overflow_switch_arms_the_incoming_sets_timeout)
{
    const int fd = new_context(0);

    switching_set(fd, 0, 0, 1);
    counting_set(fd, 1, TIMED, 100 * SECOND, EVENT_B);
    load_and_start(fd, gettid());
    cause(EVENT_A, SCENE_PERIOD);
    cause(EVENT_CLOCK, 10 * MILLISECOND);
    assert_int_equal(set_info(fd, 0).set_runs, 1);
    assert_in_range(set_info(fd, 1).set_timeout, 50 * SECOND, 100 * SECOND);
    close(fd);
}

/* With the relay's signals blocked, the second overflow comes before the switch has been made. */
static void overflow_twice_before_a_switch(int fd)
{
    pfarg_pmd_t switching = sampling_pmd(0, 2);
    pfarg_pmd_t other = sampling_pmd(1, 2);
    sigset_t relay;

    switching.reg_flags = other.reg_flags = 0;
    switching.reg_ovfl_switch_cnt = other.reg_ovfl_switch_cnt = 1;
    create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0);
    create_set(fd, 1, 0, 0);
    program(fd, EVENT_A, switching);
    program(fd, EVENT_B, other);
    sigemptyset(&relay);
    sigaddset(&relay, SIGURG);
    sigaddset(&relay, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &relay, NULL);
    load_and_start(fd, gettid());

    for (uint64_t round = 1; round <= 20; round++) {
        cause(EVENT_A, 2);
        cause(EVENT_B, 2);
        WAIT_UNTIL(set_info(fd, 1).set_runs == round);
        assert_ok(pfm_start(fd, &(pfarg_start_t){.start_set = 0}));
        assert_int_equal(pmd_value(fd, 0), PERIOD(2));
        write_pmd(fd, other);
    }
    close(fd);
}

CASE(a_late_switch_reloads_every_counter_that_overflowed)
{
    overflow_twice_before_a_switch(new_context(0));
}

CASE(a_late_switch_reloads_every_counter_that_was_sampled)
{
    overflow_twice_before_a_switch(new_sampling_context(0, buffer_size_for(100, 0)));
}
