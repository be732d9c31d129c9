/* Overflows, buffers and event sets on a real PMU driver. */
#include "frontends.h"
#include "notifications.h"
#include "real_pmu.h"

#include <signal.h>
#include <stdio.h>

#define TARGETS   3
#define ROUNDS    12
#define LOOP_SIZE INSTRUCTIONS_CODE_SIZE

/*
 * Work comes in multiples of CHUNK after a first half, so that no overflow is within skid of a
 * loop's end.
 */
#define CHUNK UINT64_C(200000)

#define LOOP __attribute__((noinline, aligned(LOOP_SIZE), no_sanitize("address", "undefined")))

/* The amounts differ, so that the compiler cannot make one function of these. */
static const uint64_t ROUND_WORK[TARGETS] = {2 * CHUNK, 11 * CHUNK, 38 * CHUNK};

static LOOP void slow_loop(void *unused)
{
    (void)unused;
    run_instructions(ROUND_WORK[0]);
}

static LOOP void middling_loop(void *unused)
{
    (void)unused;
    run_instructions(ROUND_WORK[1]);
}

static LOOP void fast_loop(void *unused)
{
    (void)unused;
    run_instructions(ROUND_WORK[2]);
}

static void half_a_chunk(void *unused)
{
    (void)unused;
    run_instructions(CHUNK / 2);
}

struct target {
    void (*loop)(void *);
    struct worker worker;
    int fd;
    const volatile pfm_dfl_smpl_hdr_t *header;
    uint64_t samples;
    uint64_t strays; /* samples outside the loop */
    uint64_t last_time;
};

static void begin_sampling(struct target *target)
{
    const uint64_t size = buffer_size_for(1000, 0);

    target->fd = new_sampling_context(0, size);
    sample_on(target->fd, 0, INSTRUCTIONS, MILLION);
    target->header = map_buffer(target->fd, size);
    load_and_start(target->fd, target->worker.tid);
    worker_call(&target->worker, half_a_chunk, NULL);
}

/* Straight from the mapping, with no call before it. */
static void read_and_reset(struct target *target)
{
    attach_and_wait(target->worker.tid);
    for (uint64_t i = 0; i < target->header->hdr_count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(target->header, i, 0);

        assert_int_equal(entry->pid, target->worker.tid);
        assert_int_equal(entry->last_reset_val, PERIOD(MILLION));
        assert_true(entry->tstamp > target->last_time);
        target->last_time = entry->tstamp;
        target->samples++;
        target->strays += entry->ip - (uintptr_t)target->loop >= LOOP_SIZE;
    }
    assert_ok(pfm_restart(target->fd));
    assert_int_equal(target->header->hdr_count, 0);
    assert_int_equal(target->header->hdr_cur_offs, HEADER_SIZE);
    detach(target->worker.tid);
}

HARDWARE_CASE_WITH(processes_are_sampled_stopped_read_and_reset, "PFMCOMPAT_MODE=relaxed")
{
    struct target targets[TARGETS] = {
        {.loop = slow_loop}, {.loop = middling_loop}, {.loop = fast_loop}};

    need_ptrace();
    need_overflows();
    for (int i = 0; i < TARGETS; i++)
        targets[i].worker = worker_process();
    for (int i = 0; i < TARGETS; i++)
        begin_sampling(&targets[i]);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < TARGETS; i++) {
            worker_call(&targets[i].worker, targets[i].loop, NULL);
            read_and_reset(&targets[i]);
            assert_int_equal(targets[i].samples, round * ROUND_WORK[i] / MILLION);
        }
    }
    for (struct target *target = targets; target < targets + TARGETS; target++) {
        printf("%d samples, %d outside the loop\n", (int)target->samples, (int)target->strays);
        /* On hardware, skid can carry a sample into an interrupt handler. */
        assert_in_range(target->strays, 0, in_lab() ? 0 : 1 + target->samples / 10);
        assert_int_equal(target->header->hdr_lost, 0);
        /* Each early restart is a new batch. */
        assert_int_equal(target->header->hdr_overflows, ROUNDS);
        assert_int_equal(target->header->hdr_fills, 0);
        unmap_buffer(target->header);
        close(target->fd);
        worker_end(&target->worker);
    }
}

/* Allows for skid, and for the worker's own way to and from the loop. */
#define assert_just_over(value, least) assert_in_range(value, least, (least) + MILLION / 2)

/* Any call brings the context up to date. */
static bool has_overflowed(int fd)
{
    pmd_value(fd, 0);
    return has_message(fd);
}

HARDWARE_CASE(a_rewrite_in_mid_period_starts_the_period_again)
{
    need_overflows();

    struct worker child = worker_process();
    const int fd = new_context(0);
    sample_on(fd, 0, INSTRUCTIONS, 10 * MILLION);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, child.tid);
    have_work(&child, 5 * MILLION);
    write_pmd(fd, sampling_pmd(0, 10 * MILLION));
    have_work(&child, 9 * MILLION);
    assert_false(has_overflowed(fd));
    assert_just_over(pmd_value(fd, 0), PERIOD(MILLION));
    have_work(&child, 3 * MILLION);
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0], BIT(0));
    assert_just_over(pmd_value(fd, 1), 15 * MILLION);
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(a_full_buffer_masks_until_the_restart)
{
    need_overflows();

    const uint64_t size = buffer_size_for(4, 1);
    struct worker child = worker_process();
    const int fd = new_sampling_context(0, size);
    const volatile pfm_dfl_smpl_hdr_t *header = map_buffer(fd, size);
    pfarg_pmd_t sampler = sampling_pmd(0, MILLION);

    sampler.reg_smpl_pmds[0] = BIT(1);
    count_on(fd, 1, INSTRUCTIONS);
    write_pmc(fd, 0, 0, INSTRUCTIONS);
    write_pmd(fd, sampler);
    load_and_start(fd, child.tid);
    for (uint64_t batch = 0; batch < 2; batch++) {
        have_work(&child, 10 * MILLION + MILLION / 2);
        next_message(fd, PFM_MSG_OVFL);
        assert_int_equal(header->hdr_count, 4);
        for (uint64_t i = 0; i < 4; i++)
            assert_just_over(values_of(entry_at(header, i, 1))[0],
                             (4 * batch + i + 1) * MILLION - CHUNK);
        assert_int_equal(pmd_value(fd, 1), values_of(entry_at(header, 3, 1))[0]);
        assert_false(has_message(fd));
        assert_ok(pfm_restart(fd));
    }
    assert_int_equal(header->hdr_overflows, 2);
    unmap_buffer(header);
    close(fd);
    worker_end(&child);
}

static void stop_and_work(void *unused)
{
    (void)unused;
    raise(SIGSTOP);
    run_instructions(105 * MILLION);
}

HARDWARE_CASE(a_blocked_process_loses_no_sample)
{
    need_overflows();

    const pid_t child = child_start(stop_and_work, NULL);
    WAIT_UNTIL(thread_state(child) == 'T');

    const struct sampler sampler = new_sampler(PFM_FL_NOTIFY_BLOCK, 4, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, 10 * MILLION);
    load_and_start(sampler.fd, child);
    assert_ok(kill(child, SIGCONT));
    for (int batch = 0; batch < 2; batch++) {
        next_message(sampler.fd, PFM_MSG_OVFL);
        assert_int_equal(sampler.header->hdr_count, 4);
        WAIT_UNTIL(thread_state(child) == 't');
        assert_ok(pfm_restart(sampler.fd));
    }
    next_message(sampler.fd, PFM_MSG_END);
    assert_int_equal(sampler.header->hdr_count, 2);
    assert_int_equal(sampler.header->hdr_lost, 0);
    assert_child_succeeds(child);
    close_sampler(&sampler);
}

/* The lab's cycle counter interrupts at the very instruction, unless it is given skid. */
HARDWARE_CASE(samples_of_cycles_fall_at_exact_multiples)
{
    need_lab();

    struct worker child = worker_process();
    const struct sampler sampler = new_sampler(0, 200, 1);
    pfarg_pmd_t cycles = sampling_pmd(0, MILLION * lab_cycles_per_instruction());

    cycles.reg_smpl_pmds[0] = BIT(1);
    count_on(sampler.fd, 1, INSTRUCTIONS);
    write_pmc(sampler.fd, 0, 0, CYCLES);
    write_pmd(sampler.fd, cycles);
    load_and_start(sampler.fd, child.tid);
    have_work(&child, 100 * MILLION + MILLION / 2);
    assert_int_equal(samples_in(&sampler), 100);
    for (uint64_t i = 0; i < 100; i++)
        assert_int_equal(values_of(entry_at(sampler.header, i, 1))[0],
                         (i + 1) * MILLION + lab_skid());
    close_sampler(&sampler);
    worker_end(&child);
}

HARDWARE_CASE(a_thread_handles_its_own_overflows_where_they_happen)
{
    need_overflows();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    sample_on(fd, 0, INSTRUCTIONS, 10 * MILLION);
    load_and_start(fd, gettid());
    for (int i = 0; i < 15; i++) /* 114 million */
        fast_loop(NULL);
    WAIT_UNTIL(notifications >= 11);
    assert_ok(pfm_stop(fd));
    assert_int_equal(notifications, 11);

    /* Behind seccomp the signal comes late, and only the message has the overflow's address. */
    const struct notification *seen = notified;
    unsigned in_loop = 0;
    for (; seen < notified + 11; seen++)
        in_loop += seen->message_ip - (uintptr_t)fast_loop < LOOP_SIZE &&
                   (!frontend()->inside || seen->interrupted_ip - (uintptr_t)fast_loop < LOOP_SIZE);
    assert_in_range(in_loop, in_lab() ? 11 : 9, 11);
    close(fd);
}

/* PAPI_overflow's pattern. A handler's way back to the work is counted too. */
HARDWARE_CASE(a_thread_that_handles_its_overflows_loses_no_event)
{
    const uint64_t instructions = 16 * MILLION + MILLION / 2;

    need_overflows();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    sample_on(fd, 0, INSTRUCTIONS, MILLION);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(instructions);
    assert_ok(pfm_stop(fd));
    WAIT_UNTIL(notifications >= 16);
    assert_in_range(pmd_value(fd, 1), instructions, instructions + instructions / 100);
    assert_int_equal(notifications, 16);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(timed_sets_share_the_work_in_proportion)
{
    need_true_time();

    struct worker child = worker_process();
    const int fd = new_context(0);
    uint64_t total = 0;

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, PFM_SETFL_TIME_SWITCH, 4 * MILLISECOND);
        write_pmc(fd, set, 0, INSTRUCTIONS);
        write_pmd(fd, (pfarg_pmd_t){.reg_set = set});
    }
    load_and_start(fd, child.tid);
    have_work(&child, 1000 * MILLION);
    assert_ok(pfm_stop(fd));

    const uint64_t time = set_info(fd, 0).set_act_duration + set_info(fd, 1).set_act_duration;
    for (unsigned set = 0; set < 2; set++) {
        const uint64_t count = read_pmd(fd, set, 0).reg_value;

        total += count;
        assert_true(set_info(fd, set).set_runs > 1);
        if (in_lab()) /* elsewhere the speed varies */
            assert_in_range(count * time / set_info(fd, set).set_act_duration, 990 * MILLION,
                            1010 * MILLION);
    }
    assert_about(total, 1000 * MILLION);
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(an_overflow_switches_to_the_next_set)
{
    pfarg_pmd_t trigger = {.reg_value = PERIOD(30 * MILLION), .reg_ovfl_switch_cnt = 1};

    need_overflows();
    need_true_time();

    const int fd = new_context(0);
    create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0);
    create_set(fd, 1, 0, 0);
    write_pmc(fd, 0, 0, INSTRUCTIONS);
    write_pmd(fd, trigger);
    count_on(fd, 1, INSTRUCTIONS);
    write_pmc(fd, 1, 0, INSTRUCTIONS);
    write_pmd(fd, (pfarg_pmd_t){.reg_set = 1});
    load_and_start(fd, gettid());
    run_instructions(100 * MILLION);
    assert_ok(pfm_stop(fd));
    assert_just_over(read_pmd(fd, 0, 1).reg_value, 30 * MILLION - CHUNK);
    assert_just_over(read_pmd(fd, 1, 0).reg_value, 70 * MILLION - CHUNK);
    assert_int_equal(set_info(fd, 1).set_runs, 1);
    close(fd);
}
