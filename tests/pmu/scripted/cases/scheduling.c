/* Groups that other tools keep off the counters, or push off them. */
#include "old_events.h"
#include "scripted.h"

#define ALL_COUNTERS 8

UNMAPPED_CASE(a_group_that_cannot_run_fails_to_start)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = new_context(0);

    count_on(fd, 0, BRANCHES);
    count_on(fd, 1, BRANCH_MISSES);
    machine->taken = 5; /* one is free, and a group runs whole or not at all */
    assert_ok(try_load(fd, gettid()));
    assert_errno(pfm_start(fd, NULL), EBUSY);
    assert_last_error_has("counters for these events are taken");

    machine->taken = 0;
    assert_ok(pfm_start(fd, NULL));
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);
    close(fd);
}

UNMAPPED_CASE(a_later_set_that_cannot_run_fails_the_load)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = new_context(0);

    create_set(fd, 1, 0, 0);
    for (uint16_t pmd = 0; pmd < 2; pmd++) {
        write_pmc(fd, 1, pmd, BRANCHES);
        write_pmd(fd, (pfarg_pmd_t){.reg_set = 1, .reg_num = pmd});
    }
    machine->taken = 5;
    assert_errno(try_load(fd, gettid()), EBUSY);
    machine->taken = 4;
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

UNMAPPED_CASE(a_group_that_is_pushed_off_refuses_to_be_read)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = count_myself(BRANCHES);

    SCRIPTED_RUN(.steps = 255000);
    assert_int_equal(pmd_value(fd, 0), 255000);
    machine->taken = ALL_COUNTERS;
    SCRIPTED_RUN(.steps = 745000);
    machine->taken = 0;
    SCRIPTED_RUN(.steps = 1000);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    assert_last_error_has("took its counter away");
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

/* The thread's exit clears the group's error, and the short count would read as a whole one. */
UNMAPPED_CASE(a_target_that_is_pushed_off_and_exits_refuses_to_be_read)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    for (unsigned is_pushed = 0; is_pushed < 2; is_pushed++) {
        struct worker worker = worker_thread();
        const int fd = new_context(0);

        machine->taken = 0;
        count_on(fd, 0, BRANCHES);
        load_and_start(fd, worker.tid);
        SCRIPTED_RUN(.steps = 1000000, .tid = worker.tid);
        machine->taken = is_pushed ? ALL_COUNTERS : 0;
        SCRIPTED_RUN(.steps = 1000000, .tid = worker.tid);
        worker_end(&worker);
        scripted_end_thread(worker.tid);
        set_info(fd, 0);
        next_message(fd, PFM_MSG_END);
        if (is_pushed)
            assert_errno(try_read_pmd(fd, 0), EBUSY);
        else
            assert_int_equal(pmd_value(fd, 0), 2000000);
        close(fd);
    }
}

UNMAPPED_CASE(time_off_the_counters_while_stopped_is_no_loss)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = count_myself(BRANCHES);

    SCRIPTED_RUN(.steps = 1000);
    assert_ok(pfm_stop(fd));
    machine->taken = ALL_COUNTERS;
    SCRIPTED_RUN(.steps = 1000000);
    machine->taken = 0;
    assert_ok(pfm_start(fd, NULL));
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 2000);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

UNMAPPED_CASE(a_rewritten_counter_is_judged_afresh)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = count_myself(BRANCHES);

    SCRIPTED_RUN(.steps = 1000000);
    machine->taken = ALL_COUNTERS;
    SCRIPTED_RUN(.steps = 1000000);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){0}, 1), EBUSY);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    machine->taken = 0;
    write_pmd(fd, (pfarg_pmd_t){0});
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);
    close(fd);
}

UNMAPPED_CASE(one_core_type_without_counters_refuses_the_read)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ALDER_LAKE);
    const int fd = count_myself(BRANCHES);

    machine->taken = 6; /* all of an efficiency core's */
    SCRIPTED_RUN(.steps = 505000, .cpu = 0);
    SCRIPTED_RUN(.steps = 495000, .cpu = 1);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

/* A profiler never reads a PMD, and would take the empty buffer for an idle program. */
UNMAPPED_CASE(a_sampler_that_is_pushed_off_shows_the_loss_in_its_buffer)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const struct sampler sampler = new_sampler(0, 100, 0);

    sample_on(sampler.fd, 0, BRANCHES, 100000);
    load_and_start(sampler.fd, gettid());
    machine->taken = ALL_COUNTERS;
    SCRIPTED_RUN(.steps = 1000000);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 0);
    assert_int_equal(sampler.header->hdr_lost, 1);
    assert_ok(pfm_unload_context(sampler.fd));
    assert_logged("other tools");
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_stopped_context_leaves_its_counters_to_another)
{
    int fds[2];

    scripted_use(&SCRIPTED_OPTERON);
    for (int i = 0; i < 2; i++) {
        fds[i] = new_context(PFMC_FL_RELAXED);
        for (unsigned pmd = 0; pmd < 3; pmd++)
            count_on(fds[i], pmd, BRANCHES);
        assert_ok(try_load(fds[i], gettid()));
    }
    for (int round = 0; round < 4; round++) {
        assert_ok(pfm_start(fds[round % 2], NULL));
        SCRIPTED_RUN(.steps = 1000);
        assert_ok(pfm_stop(fds[round % 2]));
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(pmd_value(fds[i], 2), 2000);
        close(fds[i]);
    }
    assert_int_equal(logged_lines(""), 0);
}

/* The kernel leaves such a CPU's events open and off, with no hang-up, and refuses new ones. */
UNMAPPED_CASE(differs_a_context_stays_loaded_when_its_cpu_goes_offline)
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;

    const int fd = new_context(PFM_FL_SYSTEM_WIDE);
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, 0);
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);

    scripted_end_thread(-1);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    assert_logged("keep the CPU online");
    scripted_fail(SCRIPTED_OPEN, 1, ENODEV);
    assert_errno(try_load(fd, 0), EBUSY);
    assert_ok(pfm_stop(fd));
    assert_false(has_message(fd));
    close(fd);

    const int next = new_context(PFM_FL_SYSTEM_WIDE);
    assert_errno(try_load(next, 0), EINVAL);
    assert_last_error_has("CPU 0 is offline");
    close(next);
}
