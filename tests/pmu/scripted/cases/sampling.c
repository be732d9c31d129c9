/* Samples that the kernel throttles, drops or refuses to take. */
#include "old_events.h"
#include "scripted.h"

#define EVERY 1000
#define IP    0x401000

static struct sampler start_sampler(unsigned entries)
{
    const struct sampler sampler = new_sampler(0, entries, 0);

    sample_on(sampler.fd, 0, INSTRUCTIONS, EVERY);
    load_and_start(sampler.fd, gettid());
    return sampler;
}

static void assert_throttled_neighbour(unsigned sampling)
{
    const unsigned counting = 1 - sampling;
    const struct sampler sampler = new_sampler(0, 100, 0);

    sample_on(sampler.fd, sampling, INSTRUCTIONS, EVERY);
    count_on(sampler.fd, counting, BRANCHES);
    load_and_start(sampler.fd, gettid());
    SCRIPTED_RUN(.steps = 20 * EVERY, .throttled = true);
    SCRIPTED_RUN(.steps = 3 * EVERY);
    assert_int_equal(samples_in(&sampler), 3);
    assert_int_equal(pmd_value(sampler.fd, sampling), PERIOD(EVERY));
    assert_errno(try_read_pmd(sampler.fd, counting), EBUSY);
    assert_last_error_has("perf_event_max_sample_rate");
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_counter_that_was_throttled_with_its_group_refuses_to_be_read)
{
    scripted_use(&SCRIPTED_SKYLAKE);
    assert_throttled_neighbour(0);
    assert_throttled_neighbour(1);
}

static void assert_refused_for_throttling(void *fd)
{
    assert_errno(try_read_pmd(*(int *)fd, 1), EBUSY);
    assert_last_error_has("perf_event_max_sample_rate");
}

/* With no buffer the leader has a page of its own, and its records are not in the sampler's ring.
 */
UNMAPPED_CASE(a_throttled_counter_that_is_read_from_its_page_refuses_to_be_read)
{
    scripted_use(&SCRIPTED_SKYLAKE);
    scripted_set_file("cpu/rdpmc", "1");

    struct worker reader = worker_thread(); /* the scripted rdpmc cannot run under the lock */
    int fd = new_context(0);
    sample_on(fd, 0, INSTRUCTIONS, 100 * EVERY);
    count_on(fd, 1, BRANCHES);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = EVERY, .throttled = true);
    worker_call(&reader, assert_refused_for_throttling, &fd);
    worker_end(&reader);
    close(fd);
}

UNMAPPED_CASE(a_user_only_sample_that_skids_into_the_kernel_has_the_users_address)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const struct sampler sampler = start_sampler(100);
    SCRIPTED_RUN(.steps = EVERY, .ip = IP, .skid_ip = UINT64_C(0xffffffff81000000));
    assert_int_equal(samples_in(&sampler), 1);
    assert_int_equal(entry_at(sampler.header, 0, 0)->ip, IP);
    assert_true(scripted_hardware_event(0)->exclude_guest);
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_kernel_that_cannot_share_the_ring_is_named)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const struct sampler sampler = new_sampler(0, 100, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, EVERY);
    assert_ok(try_load(sampler.fd, gettid()));
    scripted_fail(SCRIPTED_IOCTL, 1, EINVAL);
    assert_errno(pfm_start(sampler.fd, NULL), EINVAL);
    assert_last_error_has("update it to Linux 6.2");
    close_sampler(&sampler);
}

/* The short first period would otherwise stand, and interrupt every few events. */
UNMAPPED_CASE(a_tiny_first_period_does_not_become_the_kernels)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const struct sampler sampler = new_sampler(0, 100, 0);
    pfarg_pmd_t pmd = sampling_pmd(0, 1000003);
    sample_on(sampler.fd, 0, INSTRUCTIONS, EVERY);
    pmd.reg_value = PERIOD(128);
    write_pmd(sampler.fd, pmd);
    load_and_start(sampler.fd, gettid());
    assert_int_equal(scripted_hardware_event(0)->sample_period, 4096);
    SCRIPTED_RUN(.steps = 4096);
    assert_int_equal(samples_in(&sampler), 1);
    assert_int_equal(entry_at(sampler.header, 0, 0)->last_reset_val, PERIOD(4096));
    assert_int_equal(scripted_hardware_event(0)->sample_period, 1000003);
    close_sampler(&sampler);
}

UNMAPPED_CASE(dropped_samples_are_counted_as_lost)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const struct sampler sampler = start_sampler(100);
    SCRIPTED_RUN(.steps = 5 * EVERY);
    SCRIPTED_RUN(.steps = 7 * EVERY, .dropped = true);
    SCRIPTED_RUN(.steps = 3 * EVERY + 1);
    assert_int_equal(samples_in(&sampler), 8);
    assert_int_equal(sampler.header->hdr_lost, 7);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(EVERY) + 1);
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_loss_that_no_record_follows_is_counted_at_the_stop)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const struct sampler sampler = start_sampler(100);
    SCRIPTED_RUN(.steps = 5 * EVERY);
    SCRIPTED_RUN(.steps = 7 * EVERY, .dropped = true);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 5);
    assert_int_equal(sampler.header->hdr_lost, 7);

    assert_ok(pfm_start(sampler.fd, NULL));
    SCRIPTED_RUN(.steps = 2 * EVERY);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 7);
    assert_int_equal(sampler.header->hdr_lost, 7);
    close_sampler(&sampler);
}

UNMAPPED_CASE(every_overflow_is_accounted_for_when_a_small_ring_overruns)
{
    scripted_use(&SCRIPTED_SKYLAKE)->lockable_pages = 2;

    const struct sampler sampler = start_sampler(30000);
    SCRIPTED_RUN(.steps = 20000 * EVERY);
    assert_ok(pfm_stop(sampler.fd));
    assert_true(sampler.header->hdr_count > 0);
    assert_int_equal(sampler.header->hdr_count + sampler.header->hdr_lost, 20000);
    close_sampler(&sampler);
}

UNMAPPED_CASE(samples_arrive_in_order_through_a_ring_that_wraps)
{
    scripted_use(&SCRIPTED_SKYLAKE)->lockable_pages = 2;

    const struct sampler sampler = start_sampler(1000);
    for (unsigned i = 0; i < 500; i++) {
        scripted_write_record(PERF_RECORD_MAX + 1, (size_t)(i % 7) * sizeof(uint64_t));
        SCRIPTED_RUN(.steps = EVERY, .ip = IP + i);
        assert_int_equal(samples_in(&sampler), i + 1);
        assert_int_equal(entry_at(sampler.header, i, 0)->ip, IP + i);
    }
    assert_true(scripted_wrapped_records() > 0);
    assert_int_equal(sampler.header->hdr_lost, 0);
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_refused_period_is_an_error_and_a_longer_one_works)
{
    scripted_use(&SCRIPTED_SKYLAKE)->least_period = 128;

    const struct sampler sampler = new_sampler(0, 100, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, 100);
    assert_int_equal(error_of_load_and_start(sampler.fd, gettid()), EINVAL);
    assert_last_error_has("period of 100");

    write_pmd(sampler.fd, sampling_pmd(0, 128));
    assert_ok(pfm_start(sampler.fd, NULL));
    SCRIPTED_RUN(.steps = 1280);
    assert_int_equal(samples_in(&sampler), 10);
    close_sampler(&sampler);
}

/* The program asked for a period that the CPU takes, and is not to blame for where it stopped. */
UNMAPPED_CASE(a_stop_just_before_an_overflow_is_not_a_refused_period)
{
    scripted_use(&SCRIPTED_SKYLAKE)->least_period = 128;

    const struct sampler sampler = start_sampler(100);
    SCRIPTED_RUN(.steps = EVERY - 5);
    assert_ok(pfm_unload_context(sampler.fd));
    write_pmd(sampler.fd, (pfarg_pmd_t){.reg_value = pmd_value(sampler.fd, 0),
                                        .reg_long_reset = PERIOD(EVERY),
                                        .reg_short_reset = PERIOD(EVERY)});
    load_and_start(sampler.fd, gettid());
    /* The first step is short. This look replaces it, before the service thread can do so. */
    SCRIPTED_RUN(.steps = 150);
    assert_int_equal(samples_in(&sampler), 1);
    SCRIPTED_RUN(.steps = 10 * EVERY + EVERY / 4);
    assert_int_equal(samples_in(&sampler), 11);
    close_sampler(&sampler);
}

UNMAPPED_CASE(a_pmu_with_no_interrupt_refuses_sampling_and_still_counts)
{
    scripted_use(&SCRIPTED_ZEN)->cannot_sample = true;

    const int fd = new_context(0);
    sample_on(fd, 0, INSTRUCTIONS, EVERY);
    assert_errno(try_load(fd, gettid()), EINVAL);
    assert_last_error_has("cannot sample");
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);
    close(fd);
}

UNMAPPED_CASE(a_full_buffer_masks_with_every_counter_in_use)
{
    scripted_use(&SCRIPTED_OPTERON)->watchdog = true;

    const struct sampler sampler = new_sampler(0, 4, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, EVERY);
    count_on(sampler.fd, 1, BRANCHES);
    count_on(sampler.fd, 2, BRANCH_MISSES);
    load_and_start(sampler.fd, gettid());
    SCRIPTED_RUN(.steps = 10 * EVERY);
    next_message(sampler.fd, PFM_MSG_OVFL);
    assert_int_equal(samples_in(&sampler), 4);
    assert_int_equal(pmd_value(sampler.fd, 2), 4 * EVERY);
    close_sampler(&sampler);
}
