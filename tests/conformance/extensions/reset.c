#include "samples.h"

#include <string.h>

CASE(resetting_the_buffer_lets_the_period_run_on)
{
    struct sampled sampled = sampled_start(10, 100);
    const pfm_dfl_smpl_hdr_t *header = header_of(sampled.fd);

    worker_cause(&sampled.worker, EVENT_FAULTS, 35);
    assert_ok(pfmc_reset(sampled.fd, PFMC_RESET_BUFFER));
    assert_int_equal(header->hdr_count, 0);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE);
    assert_int_equal(header->hdr_resets, 1);
    assert_int_equal(header->hdr_overflows, 0);

    sampled.seen = 3;
    worker_cause(&sampled.worker, EVENT_FAULTS, 5);
    assert_int_equal(drain_and_check(&sampled), 1);
    sampled_end(&sampled);
}

CASE(resetting_the_periods_keeps_samples_and_plain_counters)
{
    struct sampled sampled = sampled_start(10, 100);

    worker_cause(&sampled.worker, EVENT_FAULTS, 35);
    assert_ok(pfmc_reset(sampled.fd, PFMC_RESET_PERIODS));
    assert_int_equal(pmd_value(sampled.fd, 0), PERIOD(10));
    assert_int_equal(pmd_value(sampled.fd, 1), 35);

    worker_cause(&sampled.worker, EVENT_FAULTS, 9);
    assert_int_equal(header_of(sampled.fd)->hdr_count, 3);
    worker_cause(&sampled.worker, EVENT_FAULTS, 1);
    assert_int_equal(header_of(sampled.fd)->hdr_count, 4);
    assert_int_equal(header_of(sampled.fd)->hdr_resets, 0);
    sampled_end(&sampled);
}

CASE(resetting_a_full_buffer_unmasks)
{
    struct sampled sampled = sampled_start(10, 4);

    worker_cause(&sampled.worker, EVENT_FAULTS, 100);
    assert_ok(pfmc_reset(sampled.fd, PFMC_RESET_BUFFER | PFMC_RESET_PERIODS));
    worker_cause(&sampled.worker, EVENT_FAULTS, 29);
    assert_int_equal(header_of(sampled.fd)->hdr_count, 2);
    assert_int_equal(header_of(sampled.fd)->hdr_overflows, 1);
    sampled_end(&sampled);
}

CASE(reset_works_before_a_load_and_after_the_target_has_ended)
{
    const int fresh = new_sampling_context(0, 4096);
    struct sampled sampled = sampled_start(10, 100);

    assert_ok(pfmc_reset(fresh, PFMC_RESET_BUFFER | PFMC_RESET_PERIODS));
    worker_cause(&sampled.worker, EVENT_FAULTS, 30);
    worker_end(&sampled.worker);
    assert_ok(pfmc_reset(sampled.fd, PFMC_RESET_BUFFER));
    assert_int_equal(header_of(sampled.fd)->hdr_count, 0);
    close(sampled.fd);
    close(fresh);
}

CASE(reset_refuses_unknown_bits_and_changes_nothing)
{
    struct sampled sampled = sampled_start(10, 100);

    worker_cause(&sampled.worker, EVENT_FAULTS, 30);
    assert_errno(pfmc_reset(sampled.fd, PFMC_RESET_BUFFER | 0x4), EINVAL);
    assert_errno(pfmc_reset(-1, PFMC_RESET_BUFFER), EBADF);
    assert_int_equal(drain_and_check(&sampled), 3);
    sampled_end(&sampled);
}

static void assert_no_error_yet(void *unused)
{
    (void)unused;
    assert_string_equal(pfmc_last_error(), "");
}

CASE_WITH(the_last_error_is_each_threads_own_and_outlasts_a_success, .env = "PFMCOMPAT_LOG=quiet")
{
    struct worker sibling = worker_thread();
    const int fd = new_context(0);

    assert_no_error_yet(NULL);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){.reg_num = 317}, 1), EINVAL);
    assert_ok(pfm_unload_context(fd));
    assert_non_null(strstr(pfmc_last_error(), "317"));
    assert_not_logged("317");
    worker_call(&sibling, assert_no_error_yet, NULL);
    worker_end(&sibling);
    close(fd);
}
