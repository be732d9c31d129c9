/* Rules 78 to 86: the default sampling format. */
#include "frontends.h"
#include "support.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define FIRST_PERIOD 5
#define SHORT_PERIOD 7
#define LONG_PERIOD  11

CASE(rule_078_only_a_read_only_mapping_within_the_buffer_is_allowed)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const int plain = new_context(0);
    const int fd = new_sampling_context(0, page + 1);

    assert_errno(mmap(NULL, page, PROT_READ, MAP_PRIVATE, plain, 0), EINVAL);
    assert_errno(mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), EINVAL);
    assert_errno(mmap(NULL, 2 * page + 1, PROT_READ, MAP_PRIVATE, fd, 0), EINVAL);
    unmap_buffer(map_buffer(fd, 2 * page));
    close(plain);
    close(fd);
}

CASE(rule_078_the_offset_of_a_mapping_is_ignored)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const int fd = new_sampling_context(0, 2 * page);
    const pfm_dfl_smpl_hdr_t *header = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, (off_t)page);

    assert_ok(header);
    assert_int_equal(header->hdr_buf_size, 2 * page);
    unmap_buffer(header);
    close(fd);
}

CASE(rule_079_a_new_buffer_has_its_header)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = 5000, .buf_flags = 0xabcd};
    const int fd = (int)assert_ok(
        pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, &format, sizeof(format)));
    const struct sampler sampler = {fd, map_buffer(fd, 5000)};

    assert_int_equal(sampler.header->hdr_count, 0);
    assert_int_equal(sampler.header->hdr_cur_offs, 128);
    assert_int_equal(sampler.header->hdr_overflows, 0);
    assert_int_equal(sampler.header->hdr_buf_size, 5000);
    assert_int_equal(sampler.header->hdr_min_buf_space, min_buffer_space());
    assert_int_equal(sampler.header->hdr_version, 0x10000);
    assert_int_equal(sampler.header->hdr_buf_flags, 0xabcd);
    close_sampler(&sampler);
}

CASE(rule_080_samples_show_through_a_private_mapping_with_no_call)
{
    const int cpu = pin_to_cpu(0);
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    for (unsigned count = 1; count <= 3; count++) {
        cause(EVENT_A, SCENE_PERIOD);
        WAIT_UNTIL(sampler.header->hdr_count == count);

        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler.header, count - 1, 0);
        assert_true(is_workload_address(entry->ip));
        assert_int_equal(entry->cpu, cpu);
        assert_true(entry->tstamp > (count > 1 ? entry[-1].tstamp : 0));
    }
    close_sampler(&sampler);
}

CASE(rule_080_sampling_needs_no_mapping)
{
    struct sampler sampler = running_sampler(gettid(), 0, 10);
    const uint64_t size = sampler.header->hdr_buf_size;

    unmap_buffer(sampler.header);
    cause(EVENT_A, 4 * SCENE_PERIOD);
    sampler.header = map_buffer(sampler.fd, size);
    assert_int_equal(samples_in(&sampler), 4);
    close_sampler(&sampler);
}

CASE(rule_081_an_entry_is_followed_by_the_named_pmds_in_rising_order)
{
    const struct sampler sampler = new_sampler(0, 10, 3);
    pfarg_pmd_t pmd = sampling_pmd(1, 10);

    pmd.reg_smpl_pmds[0] = BIT(0) | BIT(1) | BIT(2);
    program(sampler.fd, EVENT_C, (pfarg_pmd_t){.reg_num = 2, .reg_value = 2000});
    program(sampler.fd, EVENT_A, pmd);
    program(sampler.fd, EVENT_B, (pfarg_pmd_t){.reg_num = 0, .reg_value = 1000});
    load_and_start(sampler.fd, gettid());
    for (int i = 0; i < 2; i++) {
        cause(EVENT_B, 3);
        cause(EVENT_C, 4);
        cause(EVENT_A, 10);
    }

    assert_int_equal(samples_in(&sampler), 2);
    assert_int_equal(sampler.header->hdr_cur_offs, 128 + 2 * (40 + 8 * 3));
    for (uint64_t i = 0; i < 2; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler.header, i, 3);
        const uint64_t expected[] = {1000 + 3 * (i + 1), 0, 2000 + 4 * (i + 1)};

        assert_int_equal(entry->ovfl_pmd, 1);
        assert_int_equal(entry->num_pmds, 3);
        assert_memory_equal(values_of(entry), expected, sizeof(expected));
    }
    close_sampler(&sampler);
}

CASE(rule_081_entries_of_different_pmds_differ_in_size)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    pfarg_pmd_t pmd = sampling_pmd(1, 3);

    pmd.reg_smpl_pmds[0] = BIT(0);
    program(sampler.fd, EVENT_B, pmd);
    cause(EVENT_A, SCENE_PERIOD + 1);
    cause(EVENT_B, 3);
    assert_int_equal(samples_in(&sampler), 2);
    assert_int_equal(sampler.header->hdr_cur_offs, 128 + 40 + 48);
    assert_int_equal(entry_at(sampler.header, 1, 0)->ovfl_pmd, 1);
    assert_int_equal(values_of(entry_at(sampler.header, 1, 0))[0], PERIOD(SCENE_PERIOD - 1));
    close_sampler(&sampler);
}

CASE(rule_082_a_sample_that_leaves_room_resets_and_does_not_notify)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_long_reset = PERIOD(99);
    pmd.reg_reset_pmds[0] = BIT(1);
    write_pmd(sampler.fd, pmd);
    program(sampler.fd, EVENT_B,
            (pfarg_pmd_t){.reg_num = 1, .reg_long_reset = 700, .reg_short_reset = 300});
    cause(EVENT_B, 5);
    cause(EVENT_A, 12);
    cause(EVENT_B, 1);
    assert_int_equal(samples_in(&sampler), 1);
    assert_no_message(sampler.fd);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(8));
    assert_int_equal(pmd_value(sampler.fd, 1), 301);
    close_sampler(&sampler);
}

/* Full at 4 entries. Each records PMD 1, which counts the same event. */
static struct sampler three_period_sampler(pid_t target, uint32_t flags)
{
    const struct sampler sampler = new_sampler(flags, 4, 1);
    pfarg_pmd_t pmd = sampling_pmd(0, FIRST_PERIOD);

    pmd.reg_short_reset = PERIOD(SHORT_PERIOD);
    pmd.reg_long_reset = PERIOD(LONG_PERIOD);
    pmd.reg_smpl_pmds[0] = BIT(1);
    program(sampler.fd, EVENT_A, pmd);
    program_counter(sampler.fd, 1, EVENT_A);
    load_and_start(sampler.fd, target);
    return sampler;
}

/* Takes a full buffer, whose periods must be `first` and then the short one. */
static void assert_periods(const struct sampler *sampler, uint64_t first)
{
    next_message(sampler->fd, PFM_MSG_OVFL);
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(entry_at(sampler->header, i, 1)->last_reset_val,
                         PERIOD(i == 0 ? first : SHORT_PERIOD));
    assert_ok(pfm_restart(sampler->fd));
}

CASE(rule_083_periods_are_first_then_short_and_long_after_a_restart)
{
    const struct sampler sampler = three_period_sampler(gettid(), 0);

    for (int round = 0; round < 3; round++) {
        const uint64_t first = round == 0 ? FIRST_PERIOD : LONG_PERIOD;

        cause(EVENT_A, first);
        if (!frontend()->inside)
            samples_in(&sampler);
        cause(EVENT_A, 3 * SHORT_PERIOD);
        assert_periods(&sampler, first);
    }
    close_sampler(&sampler);
}

CASE(rule_083_a_blocking_target_has_exactly_those_periods_too)
{
    struct worker worker = worker_process();
    const struct sampler sampler = three_period_sampler(worker.tid, PFM_FL_NOTIFY_BLOCK);
    const uint64_t total = FIRST_PERIOD + LONG_PERIOD + 6 * SHORT_PERIOD + 2;

    worker_begin(&worker, EVENT_A, total);
    assert_periods(&sampler, FIRST_PERIOD);
    assert_periods(&sampler, LONG_PERIOD);
    worker_await(&worker);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(LONG_PERIOD - 2));
    assert_int_equal(pmd_value(sampler.fd, 1), total);
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE(rule_083_a_running_target_changes_period_exactly)
{
    struct worker worker = worker_process();
    const struct sampler sampler = new_sampler(0, 1000, 1);
    pfarg_pmd_t pmd = sampling_pmd(1, SHORT_PERIOD);
    uint64_t total = 0;

    pmd.reg_value = PERIOD(FIRST_PERIOD);
    pmd.reg_smpl_pmds[0] = BIT(0);
    program_counter(sampler.fd, 0, EVENT_FAULTS);
    program(sampler.fd, EVENT_FAULTS, pmd);
    load_and_start(sampler.fd, worker.tid);
    worker_cause(&worker, EVENT_FAULTS, FIRST_PERIOD + 10 * SHORT_PERIOD + 3);

    const uint64_t count = samples_in(&sampler);
    assert_int_equal(count, 11);
    assert_int_equal(entry_at(sampler.header, 0, 1)->last_reset_val, PERIOD(FIRST_PERIOD));
    assert_int_equal(entry_at(sampler.header, count - 1, 1)->last_reset_val, PERIOD(SHORT_PERIOD));
    for (uint64_t i = 0; i < count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler.header, i, 1);

        total -= entry->last_reset_val;
        assert_int_equal(values_of(entry)[0], total);
    }

    /* No sample is missing: the entries' periods and the period in progress hold every event. */
    const uint64_t in_progress = pmd_value(sampler.fd, 1) - PERIOD(SHORT_PERIOD);
    assert_int_equal(in_progress, 3);
    assert_int_equal(total + in_progress, FIRST_PERIOD + 10 * SHORT_PERIOD + 3);
    assert_int_equal(pmd_value(sampler.fd, 0), FIRST_PERIOD + 10 * SHORT_PERIOD + 3);
    assert_int_equal(sampler.header->hdr_lost, 0);
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE(rule_084_the_buffer_is_full_when_the_largest_entry_would_not_fit)
{
    static const uint64_t SIZES[] = {1000, 4096, 5000};

    for (size_t i = 0; i < 2 * COUNT_OF(SIZES); i++) {
        const uint64_t size = SIZES[i / 2];
        const uint64_t entry_size = 40 + 8 * (i % 2);
        const uint64_t entries = (size - 128 - min_buffer_space()) / entry_size + 1;
        const int fd = new_sampling_context(0, size);
        const struct sampler sampler = {fd, map_buffer(fd, size)};
        pfarg_pmd_t pmd = sampling_pmd(0, 2);

        pmd.reg_smpl_pmds[0] = i % 2 ? BIT(1) : 0;
        program(fd, EVENT_A, pmd);
        load_and_start(fd, gettid());
        cause(EVENT_A, 2 * entries - 1);
        assert_no_message(fd);
        cause(EVENT_A, 21);
        assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0], BIT(0));
        assert_int_equal(sampler.header->hdr_count, entries);
        assert_int_equal(sampler.header->hdr_cur_offs, 128 + entries * entry_size);
        assert_int_equal(sampler.header->hdr_overflows, 1);
        close_sampler(&sampler);
    }
}

CASE(rule_084_a_full_buffer_without_notify_masks_silently)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 3);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_flags = 0;
    write_pmd(sampler.fd, pmd);
    cause(EVENT_A, 100);
    assert_no_message(sampler.fd);
    assert_errno(pfm_restart(sampler.fd), EBUSY);
    assert_int_equal(sampler.header->hdr_count, 3);
    assert_int_equal(sampler.header->hdr_overflows, 1);
    close_sampler(&sampler);
}

CASE(rule_085_a_restart_rewinds_the_buffer_and_keeps_its_overflow_count)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 3);

    for (unsigned round = 1; round <= 3; round++) {
        cause(EVENT_A, 3 * SCENE_PERIOD + 4);
        next_message(sampler.fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(sampler.fd));
        assert_int_equal(sampler.header->hdr_count, 0);
        assert_int_equal(sampler.header->hdr_cur_offs, 128);
        assert_int_equal(sampler.header->hdr_overflows, round);
        assert_int_equal(sampler.header->hdr_resets, round);
        assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(SCENE_PERIOD));
    }
    close_sampler(&sampler);
}

CASE(rule_085_stop_unload_and_load_leave_the_buffer_and_the_period_in_progress)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    cause(EVENT_A, 2 * SCENE_PERIOD + 4);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 2);
    assert_ok(pfm_unload_context(sampler.fd));
    load_and_start(sampler.fd, gettid());
    cause(EVENT_A, SCENE_PERIOD - 5);
    assert_int_equal(samples_in(&sampler), 2);
    cause(EVENT_A, 1);
    assert_int_equal(samples_in(&sampler), 3);
    close_sampler(&sampler);
}

CASE(rule_086_an_entry_names_the_thread_and_the_process)
{
    struct worker worker = worker_thread();
    const struct sampler sampler = running_sampler(worker.tid, 0, 10);

    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 1);
    assert_int_equal(entry_at(sampler.header, 0, 0)->pid, worker.tid);
    assert_int_equal(entry_at(sampler.header, 0, 0)->tgid, getpid());
    close_sampler(&sampler);
    worker_end(&worker);
}

static void wait_for_exit_by(unsigned call, pid_t child)
{
    siginfo_t info;

    if (call == 0)
        assert_int_equal(wait(NULL), child);
    else if (call == 1)
        assert_int_equal(waitpid(-1, NULL, 0), child);
    else if (call == 2)
        assert_int_equal(wait3(NULL, 0, NULL), child);
    else if (call == 3)
        assert_int_equal(wait4(child, NULL, 0, NULL), child);
    else
        assert_ok(waitid(P_PID, (id_t)child, &info, WEXITED));
}

static void hit_and_exit(void *unused)
{
    (void)unused;
    raise(SIGSTOP);
    cause(EVENT_A, 105);
}

CASE(no_header_is_stale_after_any_wait_call)
{
    for (unsigned round = 0; round < 25; round++) {
        const pid_t child = child_start(hit_and_exit, NULL);

        assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
        const struct sampler sampler = running_sampler(child, 0, 200);
        assert_ok(kill(child, SIGCONT));
        wait_for_exit_by(round % 5, child);
        assert_int_equal(sampler.header->hdr_count, 10);
        close_sampler(&sampler);
    }
}

CASE(differs_a_user_only_clock_counts_its_overflows_in_the_kernel_as_lost)
{
    const struct sampler sampler = new_sampler(0, 10000, 0);

    program_sampler(sampler.fd, 0, EVENT_CLOCK, MILLISECOND);
    program_counter(sampler.fd, 1, EVENT_CLOCK);
    load_and_start(sampler.fd, gettid());
    while (pmd_value(sampler.fd, 1) < 50 * MILLISECOND)
        cause(EVENT_FAULTS, 1000);
    assert_ok(pfm_stop(sampler.fd));

    const uint64_t periods = pmd_value(sampler.fd, 1) / MILLISECOND;
    assert_int_not_equal(sampler.header->hdr_lost, 0);
    assert_in_range(sampler.header->hdr_count + sampler.header->hdr_lost, periods - 1, periods + 1);
    close_sampler(&sampler);
}
