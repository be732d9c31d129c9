#include "samples.h"

static void resize(const struct sampled *sampled, unsigned entries)
{
    assert_ok(try_set_buffer(sampled->fd, PFM_DFL_SMPL_NAME, buffer_size_for(entries, 1)));
}

CASE(a_buffer_is_added_to_a_context_that_counts)
{
    struct sampled sampled = sampled_start(10, 0);

    worker_cause(&sampled.worker, EVENT_FAULTS, 6);
    resize(&sampled, 100);
    worker_cause(&sampled.worker, EVENT_FAULTS, 44);
    assert_int_equal(drain_and_check(&sampled), 5);
    assert_false(has_message(sampled.fd));
    sampled_end(&sampled);
}

CASE(one_context_alternates_between_counting_and_sampling)
{
    const int fd = new_context(0);
    uint64_t entries[256];

    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    for (int round = 0; round < 3; round++) {
        cause(EVENT_A, 123);
        assert_int_equal(pmd_value(fd, 0), 123);

        assert_ok(try_set_buffer(fd, PFM_DFL_SMPL_NAME, 4096));
        write_pmd(fd, sampling_pmd(0, 10));
        cause(EVENT_A, 123);
        assert_int_equal(pfmc_drain(fd, entries, sizeof(entries)), 12 * ENTRY_SIZE);

        write_pmd(fd, (pfarg_pmd_t){.reg_num = 0});
        assert_ok(pfmc_set_buffer(fd, NULL, NULL, 0));
        assert_null(pfmc_buffer(fd));
    }
    close(fd);
}

CASE(unread_samples_are_carried_into_a_larger_and_a_smaller_buffer)
{
    struct sampled sampled = sampled_start(10, 10);

    worker_cause(&sampled.worker, EVENT_FAULTS, 75);
    resize(&sampled, 1000);
    assert_int_equal(header_of(sampled.fd)->hdr_buf_size, buffer_size_for(1000, 1));
    worker_cause(&sampled.worker, EVENT_FAULTS, 2000);
    resize(&sampled, 300);
    worker_cause(&sampled.worker, EVENT_FAULTS, 25);

    const volatile pfm_dfl_smpl_hdr_t *mapped = map_buffer(sampled.fd, buffer_size_for(300, 1));
    assert_int_equal(header_of(sampled.fd)->hdr_count, 210);
    assert_int_equal(mapped->hdr_count, 210);
    assert_int_equal(drain_and_check(&sampled), 210);
    unmap_buffer(mapped);
    sampled_end(&sampled);
}

CASE(the_new_size_decides_when_the_buffer_is_full)
{
    struct sampled sampled = sampled_start(10, 1000);

    worker_cause(&sampled.worker, EVENT_FAULTS, 30);
    resize(&sampled, 5);
    worker_cause(&sampled.worker, EVENT_FAULTS, 100);
    next_message(sampled.fd, PFM_MSG_OVFL);
    assert_int_equal(drain_and_check(&sampled), 5);
    sampled_end(&sampled);
}

CASE(the_headers_running_totals_are_carried_over)
{
    struct sampled sampled = sampled_start(10, 2);

    worker_cause(&sampled.worker, EVENT_FAULTS, 20);
    assert_int_equal(drain_and_check(&sampled), 2);
    resize(&sampled, 100);
    assert_int_equal(header_of(sampled.fd)->hdr_overflows, 1);
    assert_int_equal(header_of(sampled.fd)->hdr_resets, 1);
    assert_int_equal(header_of(sampled.fd)->hdr_smpl_pmds, 1);
    sampled_end(&sampled);
}

CASE(a_change_that_would_drop_unread_samples_fails)
{
    struct sampled sampled = sampled_start(10, 100);

    worker_cause(&sampled.worker, EVENT_FAULTS, 500);
    assert_errno(try_set_buffer(sampled.fd, PFM_DFL_SMPL_NAME, buffer_size_for(10, 1)), ENOSPC);
    assert_errno(pfmc_set_buffer(sampled.fd, NULL, NULL, 0), EBUSY);
    assert_errno(try_set_buffer(sampled.fd, PFMC_MEM_SMPL_NAME, 1 << 20), EBUSY);
    worker_cause(&sampled.worker, EVENT_FAULTS, 10);
    assert_int_equal(drain_and_check(&sampled), 51);
    sampled_end(&sampled);
}

CASE(a_bad_request_leaves_the_buffer_alone)
{
    struct sampled sampled = sampled_start(10, 100);
    const pfm_dfl_smpl_arg_t argument = {.buf_size = 1 << 20};
    const int fd = sampled.fd;

    worker_cause(&sampled.worker, EVENT_FAULTS, 10);
    assert_errno(try_set_buffer(fd, "no-such-format", 1 << 20), EINVAL);
    assert_errno(try_set_buffer(fd, PFM_DFL_SMPL_NAME, HEADER_SIZE), EINVAL);
    assert_errno(try_set_buffer(fd, PFM_DFL_SMPL_NAME, (UINT64_C(1) << 30) + 1), ENOMEM);
    assert_errno(pfmc_set_buffer(fd, PFM_DFL_SMPL_NAME, &argument, sizeof(argument) - 1), EINVAL);
    assert_errno(pfmc_set_buffer(fd, PFM_DFL_SMPL_NAME, NULL, sizeof(argument)), EFAULT);
    assert_errno(try_set_buffer(-1, PFM_DFL_SMPL_NAME, 1 << 20), EBADF);
    assert_int_equal(header_of(fd)->hdr_buf_size, buffer_size_for(100, 1));
    assert_int_equal(drain_and_check(&sampled), 1);
    sampled_end(&sampled);
}

static void read_every_byte(const volatile void *start, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++)
        (void)((const volatile char *)start)[i];
}

CASE(earlier_mappings_never_fault)
{
    const uint64_t size = buffer_size_for(10000, 1);
    struct sampled sampled = sampled_start(10, 10000);
    const volatile pfm_dfl_smpl_hdr_t *views[] = {map_buffer(sampled.fd, size),
                                                  header_of(sampled.fd)};

    resize(&sampled, 1);
    assert_ok(pfmc_set_buffer(sampled.fd, NULL, NULL, 0));
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        read_every_byte(views[i], size);
        assert_int_equal(views[i]->hdr_buf_size, size);
    }
    unmap_buffer(views[0]);
    sampled_end(&sampled);
}

CASE(without_its_buffer_a_context_notifies_at_each_overflow)
{
    struct sampled sampled = sampled_start(10, 100);

    worker_cause(&sampled.worker, EVENT_FAULTS, 25);
    assert_int_equal(drain_and_check(&sampled), 2);
    assert_ok(pfmc_set_buffer(sampled.fd, NULL, NULL, 0));
    worker_cause(&sampled.worker, EVENT_FAULTS, 4);
    assert_int_equal(pmd_value(sampled.fd, 0), PERIOD(1));
    assert_false(has_message(sampled.fd));
    worker_cause(&sampled.worker, EVENT_FAULTS, 1);
    next_message(sampled.fd, PFM_MSG_OVFL);
    assert_ok(pfm_restart(sampled.fd));
    sampled_end(&sampled);
}

/* Each buffer holds `step` entries more than the last. */
static void assert_resizing_misses_nothing(int step)
{
    struct sampled sampled = sampled_start(10, 5000);
    uint64_t faults = 0;

    for (int resizes = 0; resizes < 20; faults += 20000) {
        worker_begin(&sampled.worker, EVENT_FAULTS, 20000);
        while (resizes < 1000 && !worker_is_done(&sampled.worker))
            resize(&sampled, (unsigned)(5000 + step * ++resizes));
        worker_await(&sampled.worker);
        drain_and_check(&sampled);
    }
    assert_int_equal(pmd_value(sampled.fd, 1), faults);
    assert_int_equal(sampled.seen, faults / 10);
    sampled_end(&sampled);
}

CASE(growing_under_a_running_target_misses_no_event)
{
    assert_resizing_misses_nothing(1);
}

CASE(shrinking_under_a_running_target_misses_no_event)
{
    assert_resizing_misses_nothing(-1);
}
