/* Periods that change at each sample, and overflows that are reached late, on a real PMU driver. */
#include "notifications.h"
#include "real_pmu.h"

#include <sched.h>

#define RANDOM_MASK 0x7ffff

/* PMD 1 counts what PMD 0 samples, and each entry records it. */
static void sample_beside_a_total(int fd, pfarg_pmd_t pmd)
{
    pmd.reg_smpl_pmds[0] = BIT(1);
    count_on(fd, 1, INSTRUCTIONS);
    write_pmc(fd, 0, 0, INSTRUCTIONS);
    write_pmd(fd, pmd);
}

static struct sampler random_sampler(void)
{
    const struct sampler sampler = new_sampler(0, 200, 1);
    pfarg_pmd_t pmd = sampling_pmd(0, MILLION);

    pmd.reg_flags |= PFM_REGFL_RANDOM;
    pmd.reg_random_mask = RANDOM_MASK;
    sample_beside_a_total(sampler.fd, pmd);
    return sampler;
}

static void assert_periods_add_up(const struct sampler *sampler)
{
    const pfarg_pmd_t pmd = read_pmd(sampler->fd, 0, 0);
    const uint64_t samples = samples_in(sampler);
    uint64_t total = 0;

    for (uint64_t i = 0; i < samples; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler->header, i, 1);

        total -= entry->last_reset_val;
        assert_in_range(values_of(entry)[0], total, total + lab_skid());
    }
    assert_int_equal(sampler->header->hdr_lost, 0);
    assert_int_equal(total + pmd.reg_value - pmd.reg_last_reset_val, pmd_value(sampler->fd, 1));
}

static void assert_random_periods(const struct worker *target)
{
    const struct sampler sampler = random_sampler();
    uint64_t quarters[4] = {0};

    count_work(sampler.fd, target);
    assert_periods_add_up(&sampler);
    assert_about(pmd_value(sampler.fd, 1), WORK);

    const uint64_t samples = samples_in(&sampler);
    for (uint64_t i = 0; i < samples; i++) {
        const uint64_t extra = -entry_at(sampler.header, i, 1)->last_reset_val - MILLION;
        if (extra <= RANDOM_MASK)
            quarters[extra / (RANDOM_MASK / 4 + 1)]++;
    }

    /*
     * A period that the kernel is given late ends at the nearest sample, outside the range. On
     * several of the lab's CPUs the engine is always late, so only the sums are checked there.
     */
    if (has_true_time())
        assert_true(quarters[0] + quarters[1] + quarters[2] + quarters[3] > samples * 3 / 4);
    for (size_t i = 0; has_true_time() && i < COUNT_OF(quarters); i++)
        assert_true(quarters[i] > 0); /* a fair draw misses one less than once in a million runs */
    close_sampler(&sampler);
}

HARDWARE_CASE(random_periods_of_a_running_process_are_random_and_add_up)
{
    need_exact_interrupts();

    struct worker child = worker_process();
    assert_random_periods(&child);
    worker_end(&child);
}

HARDWARE_CASE(random_periods_of_the_calling_thread_are_random_and_add_up)
{
    need_exact_interrupts();
    assert_random_periods(NULL);
}

/* With one CPU, nothing else runs meanwhile. */
static void work_ahead_of_the_engine(uint64_t instructions)
{
    assert_ok(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 99}));
    run_instructions(instructions);
    assert_ok(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}));
}

/* The read draws a period when most of one has passed, and the stop comes before its sample. */
HARDWARE_CASE(random_periods_lose_no_sample_at_a_stop)
{
    need_exact_interrupts();

    const struct sampler sampler = random_sampler();
    load_and_start(sampler.fd, gettid());
    work_ahead_of_the_engine(10 * MILLION + MILLION * 9 / 10);
    pmd_value(sampler.fd, 0);
    work_ahead_of_the_engine(MILLION * 9 / 10);
    assert_ok(pfm_stop(sampler.fd));
    assert_periods_add_up(&sampler);

    assert_ok(pfm_start(sampler.fd, NULL));
    run_instructions(5 * MILLION);
    assert_ok(pfm_stop(sampler.fd));
    assert_periods_add_up(&sampler);
    close_sampler(&sampler);
}

static struct sampler own;
static volatile uint64_t entries_read, misplaced_entries;

static void read_and_restart(int number, siginfo_t *info, void *context)
{
    pfarg_msg_t message;

    (void)number, (void)info, (void)context;
    assert_int_equal(read(own.fd, &message, sizeof(message)), sizeof(message));
    for (uint64_t i = 0; i < own.header->hdr_count; i++) {
        const uint64_t due = ++entries_read * (MILLION / 10);
        misplaced_entries += values_of(entry_at(own.header, i, 1))[0] - due > lab_skid();
    }
    assert_ok(pfm_restart(own.fd));
}

/* The buffer fills every 0.4 ms, and is looked at less often than that. */
HARDWARE_CASE(a_thread_that_is_told_late_of_its_full_buffer_loses_nothing)
{
    const uint64_t instructions = 20 * MILLION;

    need_exact_interrupts();
    own = new_sampler(0, 4, 1);
    handle_signal(SIGIO, read_and_restart);
    request_signal(own.fd, gettid(), SIGIO);
    sample_beside_a_total(own.fd, sampling_pmd(0, MILLION / 10));
    load_and_start(own.fd, gettid());
    run_instructions(instructions);
    assert_ok(pfm_stop(own.fd));
    WAIT_UNTIL(entries_read >= instructions / (MILLION / 10));

    const uint64_t total = pmd_value(own.fd, 1);
    assert_in_range(total, instructions, instructions + instructions / 100);
    assert_int_equal(entries_read + own.header->hdr_count, total / (MILLION / 10));
    assert_int_equal(misplaced_entries, 0);
    assert_int_equal(own.header->hdr_lost, 0);
    assert_int_equal(logged_lines(""), 0);
    close_sampler(&own);
}

HARDWARE_CASE(a_thread_that_samples_itself_on_two_counters_loses_nothing)
{
    const uint64_t instructions = 20 * MILLION + MILLION / 2;
    const int overflows = 20 + 29;

    need_exact_interrupts();
    if (lab_cpu_is("core2"))
        skip_because("this PMU has only two general counters");

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    sample_on(fd, 0, INSTRUCTIONS, MILLION);
    sample_on(fd, 1, INSTRUCTIONS, 700001);
    count_on(fd, 2, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(instructions);
    assert_ok(pfm_stop(fd));
    WAIT_UNTIL(notifications >= overflows);
    assert_in_range(pmd_value(fd, 2), instructions, instructions + instructions / 100);
    assert_int_equal(notifications, overflows);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(timed_sets_of_a_thread_that_samples_itself_miss_only_their_switches)
{
    const uint64_t instructions = 20 * MILLION;

    need_exact_interrupts();
    need_true_time();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    for (uint16_t set = 0; set < 2; set++) {
        pfarg_pmd_t sampler = sampling_pmd(0, MILLION);

        sampler.reg_set = set;
        create_set(fd, set, PFM_SETFL_TIME_SWITCH, 4 * MILLISECOND);
        write_pmc(fd, set, 0, INSTRUCTIONS);
        write_pmc(fd, set, 1, INSTRUCTIONS);
        write_pmd(fd, sampler);
        write_pmd(fd, (pfarg_pmd_t){.reg_num = 1, .reg_set = set});
    }
    load_and_start(fd, gettid());
    run_instructions(instructions);
    assert_ok(pfm_stop(fd));
    assert_in_range(read_pmd(fd, 0, 1).reg_value + read_pmd(fd, 1, 1).reg_value,
                    instructions - instructions / 100, instructions + instructions / 100);
    close(fd);
}

/*
 * The second set only marks the end of a round, as in libpfm's set_notify. It overflows many times
 * before it is reached, and perfmon2 would have left it at the first.
 */
HARDWARE_CASE(a_set_that_is_left_at_its_overflow_notifies_once_in_each_round)
{
    pfarg_pmd_t marker = sampling_pmd(0, MILLION / 10);

    need_exact_interrupts();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    create_set(fd, 0, PFM_SETFL_TIME_SWITCH, 10 * MILLISECOND);
    create_set(fd, 1, PFM_SETFL_OVFL_SWITCH, 0);
    count_on(fd, 0, INSTRUCTIONS);
    marker.reg_set = 1;
    marker.reg_ovfl_switch_cnt = 1;
    write_pmc(fd, 1, 0, INSTRUCTIONS);
    write_pmd(fd, marker);
    load_and_start(fd, gettid());
    while (notifications < 6)
        work_ahead_of_the_engine(MILLION);
    assert_ok(pfm_stop(fd));

    /* The last round may have begun without its overflow. */
    assert_in_range(set_info(fd, 1).set_runs, notifications, notifications + 1);
    close(fd);
}

/* The lab's kernels pause the sampler alone. The scripted PMU has those that pause its group. */
HARDWARE_CASE(sampling_too_fast_is_reported_and_spares_the_other_counters)
{
    const uint64_t instructions = 20 * MILLION;

    need_lab();

    struct worker child = worker_process();
    const struct sampler sampler = new_sampler(0, 100000, 0);
    sample_on(sampler.fd, 0, CYCLES, 1000);
    count_on(sampler.fd, 1, INSTRUCTIONS);
    load_and_start(sampler.fd, child.tid);
    have_work(&child, instructions);
    assert_ok(pfm_stop(sampler.fd));
    assert_logged("perf_event_max_sample_rate");
    assert_in_range(samples_in(&sampler), 1,
                    instructions * lab_cycles_per_instruction() / 1000 - 1);
    assert_ok(try_read_pmd(sampler.fd, 0));
    assert_about(pmd_value(sampler.fd, 1), instructions);
    close_sampler(&sampler);
    worker_end(&child);
}
