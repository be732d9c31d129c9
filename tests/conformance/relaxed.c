/* What relaxed mode adds for a program that uses the old calls alone. */
#include "frontends.h"
#include "support.h"

#include <dirent.h>
#include <perfmon/pfmcompat.h>
#include <stdlib.h>
#include <time.h>

#define MAX_ELEMENTS 65536

CASE(the_flag_relaxes_its_own_context_alone)
{
    const int relaxed = new_context(PFMC_FL_RELAXED);
    const int strict = new_context(0);

    assert_ok(pfm_restart(relaxed));
    assert_errno(pfm_restart(strict), EBUSY);
    close(relaxed);
    close(strict);
}

CASE_WITH(the_variable_relaxes_every_context_in_any_spelling, .env = "PFMCOMPAT_MODE=Relaxed\r")
{
    const int fd = new_context(0);

    assert_ok(pfm_restart(fd));
    close(fd);
}

CASE(a_relaxed_restart_empties_the_buffer_and_the_period_runs_on)
{
    const struct sampler sampler = running_sampler(gettid(), PFMC_FL_RELAXED, 10);

    cause(EVENT_A, 2 * SCENE_PERIOD + 6);
    assert_int_equal(samples_in(&sampler), 2);
    assert_ok(pfm_restart(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 0);
    assert_int_equal(sampler.header->hdr_cur_offs, HEADER_SIZE);
    assert_int_equal(sampler.header->hdr_overflows, 1);
    assert_int_equal(sampler.header->hdr_fills, 0);
    assert_int_equal(sampler.header->hdr_resets, 1);
    cause(EVENT_A, SCENE_PERIOD - 6);
    assert_int_equal(samples_in(&sampler), 1);
    close_sampler(&sampler);
}

/* The CPU time of this process's other threads, which are the engine's. */
static uint64_t other_threads_ns(void)
{
    DIR *threads = opendir("/proc/self/task");
    uint64_t sum = 0;

    assert_non_null(threads);
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
        const unsigned tid = (unsigned)strtoul(entry->d_name, NULL, 10);
        struct timespec used;

        if (tid == 0 || tid == (unsigned)gettid())
            continue;
        /* The kernel's encoding of a thread's CPU clock, as in pthread_getcpuclockid. */
        assert_ok(clock_gettime((clockid_t)(~tid << 3 | 6), &used));
        sum += (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
    }
    closedir(threads);
    return sum;
}

/*
 * A sample is shown either before the restart or after it. Only one that the engine's thread shows
 * between the look and the restart is seen at neither time, so a round in which that thread did not
 * run is exact. Behind seccomp that thread is in pfmrun, out of sight.
 */
CASE(a_relaxed_restart_keeps_the_samples_that_were_not_yet_shown)
{
    const struct sampler sampler = running_sampler(gettid(), PFMC_FL_RELAXED, 10);

    for (unsigned kept = 0; kept < 100;) {
        const uint64_t engine_ns = other_threads_ns();

        cause(EVENT_A, SCENE_PERIOD);
        const uint64_t shown = sampler.header->hdr_count;
        assert_ok(pfm_restart(sampler.fd));
        const uint64_t seen = shown + sampler.header->hdr_count;
        const bool is_exact = frontend()->inside && other_threads_ns() == engine_ns;

        assert_in_range(seen, is_exact ? 1 : 0, 1);
        if (is_exact || !frontend()->inside)
            kept += (unsigned)(seen - shown);
        assert_ok(pfm_restart(sampler.fd));
    }
    close_sampler(&sampler);
}

CASE(a_relaxed_restart_of_a_masked_context_is_the_old_one)
{
    const struct sampler sampler = running_sampler(gettid(), PFMC_FL_RELAXED, 3);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_long_reset = PERIOD(25);
    for (unsigned round = 1; round <= 2; round++) {
        pmd.reg_flags = round == 1 ? PFM_REGFL_OVFL_NOTIFY : 0;
        write_pmd(sampler.fd, pmd);
        cause(EVENT_A, 44);
        assert_int_equal(samples_in(&sampler), 3);
        assert_ok(pfm_restart(sampler.fd));
        assert_int_equal(sampler.header->hdr_count, 0);
        assert_int_equal(sampler.header->hdr_overflows, round);
        cause(EVENT_A, 1);
        assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(24));
    }
    close_sampler(&sampler);
}

CASE(a_relaxed_restart_without_a_buffer_restarts_the_periods)
{
    const int fd = notifying_context(gettid(), PFMC_FL_RELAXED);

    cause(EVENT_A, 5);
    cause(EVENT_B, 3);
    assert_ok(pfm_restart(fd));
    assert_int_equal(pmd_value(fd, 1), 3);
    cause(EVENT_A, SCENE_PERIOD - 1);
    assert_no_message(fd);
    cause(EVENT_A, 1);
    next_message(fd, PFM_MSG_OVFL);
    close(fd);
}

CASE(a_relaxed_restart_works_when_stopped_and_after_the_targets_exit)
{
    struct worker worker = worker_process();
    const struct sampler sampler = running_sampler(worker.tid, PFMC_FL_RELAXED, 10);

    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    assert_ok(pfm_stop(sampler.fd));
    assert_ok(pfm_restart(sampler.fd));
    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 0);

    assert_ok(pfm_start(sampler.fd, NULL));
    worker_cause(&worker, EVENT_A, 2 * SCENE_PERIOD);
    worker_end(&worker);
    assert_int_equal(sampler.header->hdr_count, 2);
    assert_ok(pfm_restart(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 0);
    close_sampler(&sampler);
}

CASE(relaxed_sets_are_created_and_deleted_while_counting)
{
    const int fd = notifying_context(gettid(), PFMC_FL_RELAXED);

    cause(EVENT_B, 2);
    create_set(fd, 3, 0, 0);
    program(fd, EVENT_C, (pfarg_pmd_t){.reg_set = 3});
    cause(EVENT_B, 2);
    assert_ok(pfm_start(fd, &(pfarg_start_t){.start_set = 3}));
    cause(EVENT_C, 5);
    assert_int_equal(pmd_value(fd, 1), 4);

    assert_ok(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 0}, 1));
    cause(EVENT_C, 1);
    assert_int_equal(read_pmd(fd, 3, 0).reg_value, 6);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EINVAL);
    close(fd);
}

CASE(a_relaxed_set_joins_and_leaves_a_running_rotation)
{
    const int fd = new_context(PFMC_FL_RELAXED);

    create_set(fd, 0, PFM_SETFL_TIME_SWITCH, MILLISECOND);
    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, gettid());
    create_set(fd, 1, 0, 0);
    while (set_info(fd, 1).set_runs == 0)
        cause(EVENT_CLOCK, MILLISECOND);

    /* Deleting the active set moves on to the next. */
    const uint64_t before = pmd_value(fd, 0);
    assert_ok(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1));
    cause(EVENT_FAULTS, 100);
    assert_true(pmd_value(fd, 0) > before);
    close(fd);
}

CASE(a_relaxed_vector_holds_65536_elements)
{
    pfarg_pmd_t *pmds = memory_ending_after((MAX_ELEMENTS + 1) * sizeof(*pmds));
    const int fd = new_context(PFMC_FL_RELAXED);

    pmds[MAX_ELEMENTS - 1].reg_value = 42;
    assert_ok(pfm_write_pmds(fd, pmds, MAX_ELEMENTS));
    assert_ok(pfm_read_pmds(fd, pmds, MAX_ELEMENTS));
    assert_int_equal(pmds[0].reg_value, 42);
    assert_errno(pfm_write_pmds(fd, pmds, MAX_ELEMENTS + 1), E2BIG);
    close(fd);
}

CASE_WITH(a_thread_has_several_relaxed_contexts, .env = "PFMCOMPAT_MODE=relaxed")
{
    const int masked = notifying_context(gettid(), 0);
    const int counting = counting_context(gettid());

    cause(EVENT_A, 25);
    next_message(masked, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(masked, 0), 0);
    close(masked);
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(counting, 0), 30);
    close(counting);
}
