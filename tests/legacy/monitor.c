/* One monitor samples several children, and now and then stops each, reads its buffer and resets
 * it. */
#include "support.h"

#define CHILDREN 4
#define ROUNDS   50
#define CAPACITY 200
#define RELAXED  "PFMCOMPAT_MODE=relaxed"

struct child {
    struct worker worker;
    struct sampler sampler;
    uint64_t period;
    uint64_t caused;
    uint64_t samples;
    uint64_t latest_time;
};

/* PMD 0 counts, and every entry of PMD 1 records it: that numbers the samples. */
static struct child watch_new_child(uint64_t period)
{
    struct child child = {worker_process(), new_sampler(0, CAPACITY, 1), period, 0, 0, 0};
    pfarg_pmd_t pmd = sampling_pmd(1, period);

    pmd.reg_smpl_pmds[0] = BIT(0);
    program_counter(child.sampler.fd, 0, EVENT_FAULTS);
    program(child.sampler.fd, EVENT_FAULTS, pmd);
    attach_and_wait(child.worker.tid);
    load_and_start(child.sampler.fd, child.worker.tid);
    detach(child.worker.tid);
    return child;
}

/* Makes no call. */
static void take_samples(struct child *child)
{
    const volatile pfm_dfl_smpl_hdr_t *header = child->sampler.header;

    for (uint64_t i = 0; i < header->hdr_count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(header, i, 1);
        const uint64_t due = ++child->samples * child->period;

        /* The kernel counts one fault for the two PMDs in turn. */
        assert_in_range(values_of(entry)[0], due - 1, due);
        assert_int_equal(entry->pid, child->worker.tid);
        assert_int_equal(entry->last_reset_val, PERIOD(child->period));
        assert_true(is_workload_address(entry->ip));
        assert_true(entry->tstamp > child->latest_time);
        child->latest_time = entry->tstamp;
    }
}

static void stop_read_and_reset(struct child *child, unsigned round)
{
    const volatile pfm_dfl_smpl_hdr_t *header = child->sampler.header;

    attach_and_wait(child->worker.tid);
    take_samples(child);
    assert_int_equal(child->samples, pmd_value(child->sampler.fd, 0) / child->period);
    assert_ok(pfm_restart(child->sampler.fd));
    assert_int_equal(header->hdr_count, 0);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE);
    assert_int_equal(header->hdr_resets, round);
    detach(child->worker.tid);
}

static void finish(struct child *child)
{
    worker_end(&child->worker);
    take_samples(child);
    assert_int_equal(child->samples, child->caused / child->period);
    assert_int_equal(pmd_value(child->sampler.fd, 0), child->caused);
    assert_int_equal(child->sampler.header->hdr_fills, 0);
    assert_int_equal(child->sampler.header->hdr_lost, 0);
    close_sampler(&child->sampler);
}

/* The last period is longer than a round's work, so that child's samples span resets. */
CASE_WITH(four_children_reset_for_50_rounds_give_every_sample_once, .env = RELAXED, .seconds = 90)
{
    static const uint64_t PERIODS[CHILDREN] = {3, 17, 101, 1009};
    struct child children[CHILDREN];

    need_ptrace();
    for (int i = 0; i < CHILDREN; i++)
        children[i] = watch_new_child(PERIODS[i]);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        for (unsigned i = 0; i < CHILDREN; i++) {
            const uint64_t faults = 100 + (round * 37 + i * 53) % 200;

            worker_begin(&children[i].worker, EVENT_FAULTS, faults);
            children[i].caused += faults;
        }
        /* In odd rounds the children are stopped wherever they have got to. */
        for (int i = 0; i < CHILDREN; i++) {
            if (round % 2 == 0)
                worker_await(&children[i].worker);
            stop_read_and_reset(&children[i], round);
            if (round % 2 == 1)
                worker_await(&children[i].worker);
        }
    }
    for (int i = 0; i < CHILDREN; i++)
        finish(&children[i]);
}

CASE(in_default_mode_the_same_restart_is_ebusy_and_leaves_the_buffer)
{
    need_ptrace();
    struct child child = watch_new_child(10);

    child.caused = 255;
    worker_cause(&child.worker, EVENT_FAULTS, child.caused);
    attach_and_wait(child.worker.tid);
    for (int attempt = 0; attempt < 3; attempt++)
        assert_errno(pfm_restart(child.sampler.fd), EBUSY);
    assert_int_equal(child.sampler.header->hdr_count, 25);
    assert_int_equal(child.sampler.header->hdr_resets, 0);
    assert_int_equal(logged_lines(RELAXED), 1);
    detach(child.worker.tid);
    finish(&child);
}
