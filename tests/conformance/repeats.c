/* The calls that PAPI repeats take a shorter way. They must do what the long way does. */
#include "frontends.h"
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <sys/time.h>

CASE(a_repeated_pmc_write_acts_once_its_set_has_been_created_again)
{
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    create_set(fd, 0, 0, 0);
    write_pmc(fd, 0, 0, pmc_counting(EVENT_A));
    load_and_start(fd, gettid());
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    close(fd);
}

CASE(a_repeated_pmc_write_fails_once_its_set_or_context_is_gone)
{
    pfarg_pmc_t pmc = {.reg_set = 1, .reg_value = pmc_counting(EVENT_FAULTS)};
    const int fd = new_context(0);

    create_set(fd, 1, 0, 0);
    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    assert_ok(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1));
    assert_errno(pfm_write_pmcs(fd, &pmc, 1), EINVAL);
    create_set(fd, 1, 0, 0);
    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    close(fd);
    assert_errno(pfm_write_pmcs(fd, &pmc, 1), EBADF);
}

CASE(what_happens_while_stopped_or_unloaded_is_left_out)
{
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, gettid());
    for (int round = 0; round < 20; round++) {
        write_pmd(fd, (pfarg_pmd_t){0});
        cause(EVENT_FAULTS, 10);
        assert_ok(pfm_stop(fd));
        cause(EVENT_FAULTS, 1000);
        assert_ok(pfm_start(fd, NULL));
        cause(EVENT_FAULTS, 10);
        assert_ok(pfm_unload_context(fd));
        cause(EVENT_FAULTS, 1000);
        load_and_start(fd, gettid());
        /* The first rounds also touch pages of code for the first time. */
        if (round > 1)
            assert_in_range(pmd_value(fd, 0), 20, 25);
    }
    close(fd);
}

static int toggled;
static volatile sig_atomic_t interruptions;

static void stop_and_start(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)info;
    (void)interrupted;
    assert_ok(pfm_stop(toggled));
    assert_ok(pfm_start(toggled, NULL));
    interruptions++;
}

/* The handler leaves the context started, so the hits after each start must all be counted. */
CASE(a_handler_that_stops_and_starts_inside_a_stop_or_start_loses_no_event)
{
    uint64_t hits = 0;

    toggled = counting_context(gettid());
    handle_signal(SIGALRM, stop_and_start);
    assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL));
    for (; interruptions < 1000; hits++) {
        for (int i = 0; i < 10; i++) {
            assert_ok(pfm_stop(toggled));
            assert_ok(pfm_start(toggled, NULL));
        }
        cause(EVENT_A, 1);
    }
    assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
    assert_int_equal(pmd_value(toggled, 0), hits);
    set_info(toggled, 0);
    assert_int_equal(pmd_value(toggled, 0), hits);
    close(toggled);
}

/* Two PMDs of one software event share a perf event, and a reload must rewind both. */
CASE(a_repeated_measurement_starts_each_pmd_afresh)
{
    pfarg_pmd_t values[] = {{.reg_num = 0}, {.reg_num = 1, .reg_value = 1000000}};
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_FAULTS);
    program_counter(fd, 1, EVENT_FAULTS);
    for (uint64_t faults = 100; faults <= 800; faults += 100) {
        assert_ok(pfm_write_pmds(fd, values, 2));
        load_and_start(fd, gettid());
        cause(EVENT_FAULTS, faults);
        assert_ok(pfm_stop(fd));
        assert_ok(pfm_unload_context(fd));
        cause(EVENT_FAULTS, 100);
        assert_in_range(pmd_value(fd, 0), faults, faults + 50);
        assert_int_equal(pmd_value(fd, 1), pmd_value(fd, 0) + 1000000);
    }
    assert_int_equal(set_info(fd, 0).set_runs, 8);
    close(fd);
}

/* Behind seccomp the engine hears of a close only a little later. */
CASE(a_closed_contexts_breakpoints_are_free_for_the_next_at_once)
{
    need_breakpoints();
    for (int round = 0; round < 200; round++) {
        const int fd = new_context(PFMC_FL_RELAXED);

        program_counter(fd, 0, EVENT_A);
        program_counter(fd, 1, EVENT_B);
        program_counter(fd, 2, EVENT_C);
        load_and_start(fd, gettid());
        close(fd);
    }
}

CASE(a_closed_contexts_breakpoints_are_free_for_a_loaded_one_at_once)
{
    need_breakpoints();
    for (int round = 0; round < 200; round++) {
        const int fds[] = {new_context(PFMC_FL_RELAXED), new_context(PFMC_FL_RELAXED)};

        load_and_start(fds[0], gettid());
        load_and_start(fds[1], gettid());
        for (size_t i = 0; i < COUNT_OF(fds); i++) {
            program_counter(fds[i], 0, EVENT_A);
            program_counter(fds[i], 1, EVENT_B);
            program_counter(fds[i], 2, EVENT_C);
            close(fds[i]);
        }
    }
}
