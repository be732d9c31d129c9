#include "samples.h"

#include <string.h>
#include <sys/mman.h>

#define PROCESSES 64
#define BURST     1000 /* page faults */

/* Returns the number of drains that found samples of a process that was still at work. */
static unsigned drain_during_a_burst(struct sampled all[PROCESSES])
{
    unsigned in_mid_run = 0;

    for (unsigned i = 0; i < PROCESSES; i++)
        worker_begin(&all[i].worker, EVENT_FAULTS, BURST);
    for (bool any_runs = true; any_runs;) {
        any_runs = false;
        for (unsigned i = 0; i < PROCESSES; i++) {
            const bool found = drain_and_check(&all[i]) > 0;
            const bool runs = !worker_is_done(&all[i].worker);
            in_mid_run += found && runs;
            any_runs |= runs;
        }
    }
    for (unsigned i = 0; i < PROCESSES; i++)
        worker_await(&all[i].worker);
    return in_mid_run;
}

CASE_WITH(one_thread_drains_64_running_processes_exactly, .seconds = 120)
{
    struct sampled all[PROCESSES];
    uint64_t faults = 0;

    for (unsigned i = 0; i < PROCESSES; i++)
        all[i] = sampled_start(7 + i, BURST);
    /* The scheduler decides how many drains meet a running target, so go on until enough have. */
    for (unsigned in_mid_run = 0; in_mid_run < 10; faults += BURST)
        in_mid_run += drain_during_a_burst(all);

    for (unsigned i = 0; i < PROCESSES; i++) {
        drain_and_check(&all[i]);
        assert_int_equal(pmd_value(all[i].fd, 1), faults);
        assert_int_equal(all[i].seen, faults / all[i].period);
        assert_int_equal(header_of(all[i].fd)->hdr_lost, 0);
    }
    for (unsigned i = 0; i < PROCESSES; i++)
        sampled_end(&all[i]);
}

CASE(drain_empties_the_buffer_and_lets_the_period_run_on)
{
    struct sampled sampled = sampled_start(10, 100);
    const pfm_dfl_smpl_hdr_t *header = header_of(sampled.fd);

    worker_cause(&sampled.worker, EVENT_FAULTS, 9);
    assert_int_equal(drain_and_check(&sampled), 0);
    worker_cause(&sampled.worker, EVENT_FAULTS, 26);

    const uint64_t resets = header->hdr_resets;
    assert_int_equal(drain_and_check(&sampled), 3);
    assert_int_equal(header->hdr_count, 0);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE);
    assert_int_equal(header->hdr_overflows, 0);
    assert_int_equal(header->hdr_resets, resets + 1);

    worker_cause(&sampled.worker, EVENT_FAULTS, 5);
    assert_int_equal(drain_and_check(&sampled), 1);
    sampled_end(&sampled);
}

CASE(drain_moves_whole_entries_and_keeps_the_rest)
{
    struct sampled sampled = sampled_start(10, 100);
    const pfm_dfl_smpl_hdr_t *header = header_of(sampled.fd);
    uint64_t room[3 * NUMBERED_SIZE / sizeof(uint64_t)];

    memset(room, 0xff, sizeof(room));
    worker_cause(&sampled.worker, EVENT_FAULTS, 70);
    assert_int_equal(pfmc_drain(sampled.fd, room, sizeof(room) - 1), 2 * NUMBERED_SIZE);
    assert_int_equal(room[2 * NUMBERED_SIZE / sizeof(uint64_t)], UINT64_MAX);
    assert_int_equal(check_entries(&sampled, pfmc_iter_drained(header, room, 2 * NUMBERED_SIZE)),
                     2);

    assert_int_equal(header->hdr_count, 5);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE + 5 * NUMBERED_SIZE);
    worker_cause(&sampled.worker, EVENT_FAULTS, 10);
    assert_int_equal(check_entries(&sampled, pfmc_iter_buffer(header_of(sampled.fd))), 6);
    sampled_end(&sampled);
}

CASE(a_drain_that_fails_loses_nothing)
{
    struct sampled sampled = sampled_start(10, 100);
    char *pages = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *read_only = pages + getpagesize();

    assert_ok(mprotect(read_only, (size_t)getpagesize(), PROT_READ));
    worker_cause(&sampled.worker, EVENT_FAULTS, 30);
    assert_errno(pfmc_drain(sampled.fd, pages, NUMBERED_SIZE - 1), ENOSPC);
    assert_errno(pfmc_drain(sampled.fd, pages, 0), ENOSPC);
    assert_errno(pfmc_drain(sampled.fd, NULL, 4096), EFAULT);
    assert_errno(pfmc_drain(sampled.fd, read_only, 4096), EFAULT);
    assert_errno(pfmc_drain(sampled.fd, read_only - NUMBERED_SIZE, 4096), EFAULT);
    assert_int_equal(drain_and_check(&sampled), 3);
    sampled_end(&sampled);
}

CASE(drain_unmasks_a_context_that_had_filled)
{
    struct sampled sampled = sampled_start(10, 4);

    for (uint64_t round = 1; round <= 3; round++) {
        worker_cause(&sampled.worker, EVENT_FAULTS, 100);
        next_message(sampled.fd, PFM_MSG_OVFL);

        uint64_t entries[64];
        assert_int_equal(pfmc_drain(sampled.fd, entries, sizeof(entries)), 4 * NUMBERED_SIZE);
        assert_int_equal(header_of(sampled.fd)->hdr_overflows, round);
        assert_errno(pfm_restart(sampled.fd), EBUSY);
    }
    sampled_end(&sampled);
}

CASE(drain_unmasks_a_context_that_filled_without_notifying)
{
    const int fd = new_sampling_context(0, buffer_size_for(4, 0));
    pfarg_pmd_t silent = sampling_pmd(0, 10);
    uint64_t entries[64];

    silent.reg_flags = 0;
    program(fd, EVENT_A, silent);
    load_and_start(fd, gettid());
    cause(EVENT_A, 100);
    assert_int_equal(pfmc_drain(fd, entries, sizeof(entries)), 4 * ENTRY_SIZE);
    cause(EVENT_A, 29);
    assert_int_equal(pfmc_drain(fd, entries, sizeof(entries)), 2 * ENTRY_SIZE);
    close(fd);
}

CASE(drain_releases_a_blocked_target_and_no_sample_is_missed)
{
    struct worker worker = worker_process();
    const int fd = new_sampling_context(PFM_FL_NOTIFY_BLOCK, buffer_size_for(4, 0));
    uint64_t entries[64];

    program_sampler(fd, 0, EVENT_FAULTS, 10);
    load_and_start(fd, worker.tid);
    worker_begin(&worker, EVENT_FAULTS, 235);
    for (int batch = 0; batch < 5; batch++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_int_equal(pfmc_drain(fd, entries, sizeof(entries)), 4 * ENTRY_SIZE);
    }
    worker_await(&worker);
    assert_int_equal(pfmc_drain(fd, entries, sizeof(entries)), 3 * ENTRY_SIZE);
    close(fd);
    worker_end(&worker);
}

CASE(drain_works_after_the_target_has_ended)
{
    struct sampled sampled = sampled_start(1000, 100);

    worker_cause(&sampled.worker, EVENT_FAULTS, 3000);
    worker_end(&sampled.worker);
    assert_int_equal(drain_and_check(&sampled), 3);
    assert_int_equal(drain_and_check(&sampled), 0);
    close(sampled.fd);
}

static void drain_600(void *argument)
{
    static uint64_t entries[1 << 13];
    struct sampled *sampled = argument;
    const void *header = (const void *)map_buffer(sampled->fd, HEADER_SIZE);
    const size_t size = (size_t)assert_ok(pfmc_drain(sampled->fd, entries, sizeof(entries)));

    assert_int_equal(check_entries(sampled, pfmc_iter_drained(header, entries, size)), 600);
    assert_null(pfmc_buffer(sampled->fd));
}

CASE(a_forked_child_drains_the_same_buffer)
{
    struct sampled sampled = sampled_start(3, 1000);

    worker_cause(&sampled.worker, EVENT_FAULTS, 1800);
    assert_child_succeeds(child_start(drain_600, &sampled));
    assert_int_equal(drain_and_check(&sampled), 0);
    sampled_end(&sampled);
}

CASE(drain_needs_a_context_with_a_buffer)
{
    const int fd = new_context(0);
    uint64_t entries[64];

    assert_errno(pfmc_drain(fd, entries, sizeof(entries)), EINVAL);
    assert_errno(pfmc_drain(STDERR_FILENO, entries, sizeof(entries)), EBADF);
    assert_errno(pfmc_drain(-1, entries, sizeof(entries)), EBADF);
    close(fd);
}
