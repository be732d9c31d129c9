/* Events that take several of the host's counters: Intel's weighted sums, and Zen's pairs. */
#include "notifications.h"
#include "real_pmu.h"

#include <fcntl.h>
#include <sys/resource.h>

#define ZEN_FLOPS  0x030b
#define NOT_TAKEN  SELECT(0x03c4) /* Core 2's */
#define MOST_TERMS 5
#define ROUNDING   UINT64_C(1000) /* the lab rounds each term down */

/* The lab counts these at a rate that names the code in the register. */
static uint64_t lab_count(uint64_t code)
{
    return WORK * code / 65536;
}

static uint64_t lab_intel_flops(void)
{
    if (lab_cpu_is("broadwell") || lab_cpu_is("skylake") || lab_cpu_is("alderlake"))
        return lab_count(0xc703 + 2 * 0xc704 + 4 * 0xc718 + 8 * 0xc720);
    if (lab_cpu_is("icelake") || lab_cpu_is("sapphirerapids"))
        return lab_count(0xc703 + 2 * 0xc704 + 4 * 0xc718 + 8 * 0xc760 + 16 * 0xc780);
    skip_because("it needs the lab's PMU, as an Intel one from Broadwell");
}

static void need_zen_with_the_watchdog(void)
{
    if (!(lab_cpu_is("zen2") || lab_cpu_is("zen3") || lab_cpu_is("zen4")) ||
        setting("/proc/sys/kernel/nmi_watchdog") != 1)
        skip_because("it needs the lab's PMU, as Zen 2 or later with the watchdog on");
}

AMD64_CASE(a_sum_counts_each_term_with_its_weight)
{
    const uint64_t expected = lab_intel_flops();
    const int fd = new_context(0);

    count_on(fd, 0, FLOPS);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));

    /* The terms' rates differ by little, so only a close look tells their weights apart. */
    const double exact = (double)expected * (double)pmd_value(fd, 1) / WORK;
    assert_in_range(pmd_value(fd, 0), (uint64_t)exact - 1000, (uint64_t)exact + 1000);
    assert_about(pmd_value(fd, 1), WORK);
    close(fd);
}

/* Writes the selects in one call, as PAPI does, and gives what PMD 0 counts. */
static uint64_t count_of_first(int fd, const uint64_t *selects, unsigned count)
{
    pfarg_pmc_t pmcs[2];

    for (unsigned i = 0; i < count; i++)
        pmcs[i] = (pfarg_pmc_t){.reg_num = (uint16_t)i, .reg_value = selects[i]};
    assert_ok(pfm_write_pmcs(fd, pmcs, (int)count));
    for (unsigned i = 0; i < count; i++)
        write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)i});
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));

    const uint64_t counted = pmd_value(fd, 0);
    assert_ok(pfm_unload_context(fd));
    return counted;
}

static void need_eight_intel_counters(void)
{
    if (!lab_cpu_is("icelake") && !lab_cpu_is("sapphirerapids"))
        skip_because("it needs the lab's PMU, as an Intel one with AVX-512 and eight counters");
}

/* PAPI keeps one context for all its event sets, so each write must stand for itself. */
HARDWARE_CASE_WITH(nehalems_total_counts_operations_beside_x87, "PFMCOMPAT_PMU=nehalem")
{
    const uint64_t fp_ops[] = {SELECT(0x0410), SELECT(0x0110)};

    need_eight_intel_counters();

    const int fd = new_context(0);
    for (int round = 0; round < 2; round++) {
        assert_about(count_of_first(fd, fp_ops, 2), lab_intel_flops());
        assert_about(count_of_first(fd, fp_ops, 1), lab_count(0xc70f + 2 * 0xc730 + 4 * 0xc7c0));
    }
    close(fd);
}

HARDWARE_CASE_WITH(core_2s_total_counts_operations_unless_papi_adds_elements, "PFMCOMPAT_PMU=core")
{
    const uint64_t dp_ops[] = {SELECT(0x10), SELECT(0x04ca)};

    lab_intel_flops();

    int fd = new_context(0);
    assert_about(count_of_first(fd, dp_ops, 1), lab_intel_flops());
    close(fd);
    if (lab_cpu_is("skylake")) {
        fd = new_context(0);
        assert_about(count_of_first(fd, dp_ops, 2), lab_count(0xc70f + 2 * 0xc730));
        close(fd);
    }
}

/* PMD 1 counts the instructions, from which the lab's operations follow. */
static uint64_t operations_in(uint64_t instructions)
{
    return (uint64_t)((double)lab_intel_flops() * (double)instructions / WORK);
}

static void assert_each_period_has_an_entry(const struct worker *target, uint64_t period)
{
    const struct sampler sampler = new_sampler(0, 1000, 1);
    pfarg_pmd_t pmd = sampling_pmd(0, period);

    pmd.reg_smpl_pmds[0] = BIT(1);
    count_on(sampler.fd, 1, INSTRUCTIONS);
    write_pmc(sampler.fd, 0, 0, FLOPS);
    write_pmd(sampler.fd, pmd);
    count_work(sampler.fd, target);

    const uint64_t samples = samples_in(&sampler);
    const uint64_t total = operations_in(pmd_value(sampler.fd, 1));
    for (uint64_t i = 0; i < samples; i++) {
        const uint64_t at = operations_in(values_of(entry_at(sampler.header, i, 1))[0]);
        assert_in_range(at + ROUNDING, (i + 1) * period, (i + 2) * period);
    }
    /* The last overflow may still have been waiting for its sample. */
    assert_in_range(sampler.header->hdr_lost, 0, 1);
    assert_int_equal(samples + sampler.header->hdr_lost, total / period);
    assert_in_range(pmd_value(sampler.fd, 0) + period + ROUNDING, total % period,
                    total % period + 2 * ROUNDING);
    close_sampler(&sampler);
}

AMD64_CASE(a_sum_gets_an_entry_in_each_period)
{
    lab_intel_flops();

    struct worker child = worker_process();
    assert_each_period_has_an_entry(&child, 10 * MILLION + 1);
    assert_each_period_has_an_entry(NULL, 7 * MILLION);
    worker_end(&child);
}

AMD64_CASE(a_sums_random_periods_add_up)
{
    const uint64_t period = 20 * MILLION;
    pfarg_pmd_t pmd = sampling_pmd(0, period);
    uint64_t total = 0;

    lab_intel_flops();

    const struct sampler sampler = new_sampler(0, 1000, 0);
    pmd.reg_flags |= PFM_REGFL_RANDOM;
    pmd.reg_random_mask = 0x3fffff;
    count_on(sampler.fd, 1, INSTRUCTIONS);
    write_pmc(sampler.fd, 0, 0, FLOPS);
    write_pmd(sampler.fd, pmd);
    load_and_start(sampler.fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(sampler.fd));
    for (uint64_t i = 0; i < samples_in(&sampler); i++) {
        const uint64_t passed = -entry_at(sampler.header, i, 0)->last_reset_val;
        assert_in_range(passed, period, 2 * (period + pmd.reg_random_mask));
        total += passed;
    }
    assert_in_range(operations_in(pmd_value(sampler.fd, 1)) + ROUNDING - total, 0, 3 * period);
    close_sampler(&sampler);
}

AMD64_CASE(a_sum_notifies_its_own_thread_once_in_each_period)
{
    const uint64_t period = 50 * MILLION;

    lab_intel_flops();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    sample_on(fd, 0, FLOPS, period);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    /* The handler's own instructions count too. */
    assert_in_range(pmd_value(fd, 1), WORK, WORK + WORK / 100);

    const int due = (int)(operations_in(pmd_value(fd, 1)) / period);
    WAIT_UNTIL(notifications >= due);
    assert_int_equal(notifications, due);
    assert_in_range(due, 2, KEPT_NOTIFICATIONS);
    for (int i = 0; i < due - 1; i++)
        assert_int_equal(notified[i].message_ip, notified[i].interrupted_ip);
    close(fd);
}

/* What is left of a period after a late overflow can be tiny, and must not set the terms' pace. */
AMD64_CASE(a_sum_that_overflows_late_is_not_sampled_faster)
{
    const uint64_t period = MILLION;
    const uint64_t instructions = 20 * MILLION;

    lab_intel_flops();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    assert_ok(fcntl(fd, F_SETSIG, SIGRTMIN));
    struct sigaction action;
    assert_ok(sigaction(SIGIO, NULL, &action));
    assert_ok(sigaction(SIGRTMIN, &action, NULL));
    /* With its queue of signals full, the kernel would send SIGIO. */
    signal(SIGIO, SIG_DFL);
    assert_ok(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){8 * MOST_TERMS, 8 * MOST_TERMS}));
    sample_on(fd, 0, FLOPS, period);
    sample_on(fd, 1, INSTRUCTIONS, period / 2);
    load_and_start(fd, gettid());
    run_instructions(instructions);
    assert_ok(pfm_stop(fd));
    assert_true((uint64_t)notifications >= operations_in(instructions) / period);
    assert_int_equal(logged_lines("paused"), 0);
    close(fd);
}

AMD64_CASE(a_followed_programs_sum_gets_an_entry_for_each_period)
{
    const uint64_t period = 8 * MILLION;
    const uint64_t due = lab_intel_flops() / period;
    struct worker child = worker_process();
    const struct sampler sampler = new_sampler(PFMC_FL_FOLLOW, 1000, 0);

    sample_on(sampler.fd, 0, FLOPS, period);
    load_and_start(sampler.fd, child.tid);
    have_work(&child, WORK);
    assert_ok(pfm_stop(sampler.fd));
    /* Each term has a period under way. */
    assert_in_range(samples_in(&sampler), due - MOST_TERMS, due);
    close_sampler(&sampler);
    worker_end(&child);
}

HARDWARE_CASE_WITH(a_difference_cannot_be_sampled, "PFMCOMPAT_PMU=core")
{
    need_zen_with_the_watchdog();

    const int fd = new_context(0);
    sample_on(fd, 0, NOT_TAKEN, MILLION);
    assert_int_equal(error_of_load_and_start(fd, gettid()), EINVAL);
    assert_last_error_has("is a sum of several events on this CPU that subtracts one");
    close(fd);
}

AMD64_CASE(a_pair_is_sampled_beside_instructions_and_cycles)
{
    const uint64_t period = 10000;

    need_zen_with_the_watchdog();

    const struct sampler sampler = new_sampler(0, 200, 0);
    sample_on(sampler.fd, 0, FLOPS, period);
    count_on(sampler.fd, 1, INSTRUCTIONS);
    count_on(sampler.fd, 2, CYCLES);
    load_and_start(sampler.fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(samples_in(&sampler), lab_count(ZEN_FLOPS) / period);
    assert_about(pmd_value(sampler.fd, 1), WORK);
    assert_about(pmd_value(sampler.fd, 2), WORK * lab_cycles_per_instruction());
    close_sampler(&sampler);
}

/* The kernel opens six counters' worth without a look at the watchdog's. */
AMD64_CASE(pairs_that_do_not_fit_fail_before_the_work)
{
    need_zen_with_the_watchdog();

    const int fd = new_context(0);
    count_on(fd, 0, FLOPS);
    count_on(fd, 1, FLOPS);
    count_on(fd, 2, INSTRUCTIONS);
    count_on(fd, 3, CYCLES);
    assert_int_equal(error_of_load_and_start(fd, gettid()), EBUSY);
    assert_last_error_has("nmi_watchdog");
    close(fd);
}
