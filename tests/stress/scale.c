/* Many targets, contexts, sets and samples, under a cap on memory. */
#include "stress.h"

#include <perfmon/pfmcompat.h>
#include <stdlib.h>
#include <sys/resource.h>

#define MEBIBYTE   (UINT64_C(1) << 20)
#define MEMORY_CAP (1024 * MEBIBYTE)
#define GROWTH     10
/* Work that is quadratic costs GROWTH times as much for each unit. */
#define TOLERATED_RATIO 2

struct cost {
    uint64_t cpu_ns; /* of this process, the service thread included */
    uint64_t bytes;  /* resident at the height of the work */
};

static uint64_t bytes_at_height;

static struct cost cost_of(void (*work)(unsigned size), unsigned size)
{
    const struct resources at_first = resources_now();
    const uint64_t bytes = resident_bytes();
    const uint64_t start = process_cpu_ns();

    work(size);

    const struct cost cost = {process_cpu_ns() - start,
                              bytes_at_height > bytes ? bytes_at_height - bytes : 0};
    assert_resources_return_to(&at_first);
    return cost;
}

/* The quick form leaves time alone, since at its sizes a busy machine would decide the result. */
static void assert_linear(void (*work)(unsigned size), unsigned size, const char *unit)
{
    const struct resources at_first = resources_now();

    cap_memory(MEMORY_CAP);
    close(new_context(0));
    assert_resources_return_to(&at_first);

    const struct cost small = cost_of(work, size / GROWTH);
    const struct cost large = cost_of(work, size);
    figure("%u %s: %.1f ms of CPU, %lu KiB; %u: %.1f ms, %lu KiB", size / GROWTH, unit,
           (double)small.cpu_ns / MILLISECOND, small.bytes >> 10, size,
           (double)large.cpu_ns / MILLISECOND, large.bytes >> 10);
    assert_true(large.bytes <= small.bytes * GROWTH * TOLERATED_RATIO + MEBIBYTE);
    if (stress_size(false, true))
        assert_true(large.cpu_ns <= small.cpu_ns * GROWTH * TOLERATED_RATIO);
}

#define PROCESS_ENTRIES 1500 /* a buffer of 60 KiB, and a ring of 256 */

static unsigned hits_of(unsigned process)
{
    return 100 + process * 37 % 900;
}

/* The children are forked first, or each would inherit all the earlier contexts. */
static void sample_processes(unsigned count)
{
    struct sampler *samplers = calloc(count, sizeof(*samplers));
    pid_t *children = calloc(count, sizeof(*children));
    uint64_t lost = 0;
    int gate[2];

    assert_ok(pipe(gate));
    for (unsigned i = 0; i < count; i++) {
        if ((children[i] = (pid_t)assert_ok(fork())) != 0)
            continue;
        close(gate[1]);
        assert_ok(read(gate[0], &(char){0}, 1));
        cause(EVENT_A, hits_of(i));
        _exit(0);
    }
    for (unsigned i = 0; i < count; i++)
        samplers[i] = running_sampler(children[i], 0, PROCESS_ENTRIES);
    bytes_at_height = resident_bytes();
    close(gate[0]);
    close(gate[1]);

    for (unsigned i = 0; i < count; i++) {
        const volatile pfm_dfl_smpl_hdr_t *header = samplers[i].header;
        assert_child_succeeds(children[i]);
        assert_int_equal(header->hdr_count + header->hdr_lost, hits_of(i) / SCENE_PERIOD);
        for (uint64_t entry = 0; entry < header->hdr_count; entry++)
            assert_int_equal(entry_at(header, entry, 0)->pid, children[i]);
        assert_int_equal(pmd_value(samplers[i].fd, 0),
                         PERIOD(SCENE_PERIOD) + hits_of(i) % SCENE_PERIOD);
        next_message(samplers[i].fd, PFM_MSG_END);
        lost += header->hdr_lost;
        close_sampler(&samplers[i]);
    }
    figure("%u processes: %lu samples in hdr_lost", count, lost);
    free(samplers);
    free(children);
}

CASE_WITH(one_monitor_samples_many_processes, .seconds = 120)
{
    need_descriptors(stress_size(1000, 8000));
    assert_linear(sample_processes, stress_size(100, 1000), "processes");
}

/* Debian's default, which holds 32 rings of the size that these contexts ask for. */
CASE_WITH(a_user_samples_many_processes_with_shrunken_rings, .seconds = 120)
{
    need_descriptors(stress_size(1000, 8000));
    need_breakpoints();
    become_user_with_locked_memory(8 * MEBIBYTE);
    assert_linear(sample_processes, stress_size(100, 1000), "processes");
}

static void hold_contexts(unsigned count)
{
    int *fds = calloc(count, sizeof(*fds));
    const uint64_t pmc = pmc_counting(EVENT_FAULTS);
    struct worker worker = worker_process();

    for (unsigned i = 0; i < count; i++) {
        fds[i] = new_context(PFMC_FL_RELAXED);
        write_pmc(fds[i], 0, 0, pmc);
        write_pmd(fds[i], (pfarg_pmd_t){.reg_value = i});
    }
    bytes_at_height = resident_bytes();
    for (unsigned i = 0; i < count; i++) {
        load_and_start(fds[i], worker.tid);
        worker_cause(&worker, EVENT_FAULTS, 3);
        assert_int_equal(pmd_value(fds[i], 0), i + 3);
        assert_ok(close(fds[i]));
    }
    worker_end(&worker);
    free(fds);
}

CASE_WITH(many_contexts, .seconds = 120)
{
    need_descriptors(stress_size(1000, 17000));
    assert_linear(hold_contexts, stress_size(300, 8000), "contexts");
}

static void run_through_sets(unsigned count)
{
    const uint64_t pmc = pmc_counting(EVENT_FAULTS);
    struct worker worker = worker_process();
    const int fd = new_context(0);

    for (unsigned set = count; set-- > 0;) {
        create_set(fd, set, 0, 0);
        write_pmc(fd, set, 0, pmc);
        write_pmd(fd, (pfarg_pmd_t){.reg_set = (uint16_t)set});
    }
    assert_ok(try_load(fd, worker.tid));
    for (unsigned set = 0; set < count; set++) {
        assert_ok(pfm_start(fd, &(pfarg_start_t){.start_set = (uint16_t)set}));
        worker_cause(&worker, EVENT_FAULTS, 1 + set % 5);
    }
    for (unsigned set = 0; set < count; set++)
        assert_int_equal(read_pmd(fd, set, 0).reg_value, 1 + set % 5);
    bytes_at_height = resident_bytes();
    close(fd);
    worker_end(&worker);
}

/* A program with few descriptors can still use all its sets. */
CASE_WITH(many_sets, .seconds = 120)
{
    assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}));
    assert_linear(run_through_sets, stress_size(500, 4096), "sets");
}

static void fill_buffer(unsigned entries)
{
    const unsigned burst = 10000; /* fits in the ring */
    struct worker worker = worker_process();
    const struct sampler sampler = new_sampler(0, entries, 0);

    program_sampler(sampler.fd, 0, EVENT_FAULTS, 1);
    load_and_start(sampler.fd, worker.tid);
    for (unsigned done = 0; done < entries; done += burst) {
        assert_int_equal(samples_in(&sampler), done);
        worker_cause(&worker, EVENT_FAULTS, burst);
    }
    next_message(sampler.fd, PFM_MSG_OVFL);
    assert_int_equal(sampler.header->hdr_count, entries);
    assert_int_equal(sampler.header->hdr_lost, 0);
    bytes_at_height = resident_bytes();
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE_WITH(a_large_buffer, .seconds = 120)
{
    assert_linear(fill_buffer, stress_size(100000, 4000000), "entries");
}

/* The service thread's tick is the only cost of a sampled process that sleeps. */
CASE_WITH(many_idle_contexts_are_all_served_with_no_call, .seconds = 120)
{
    const unsigned count = stress_size(150, 1000); /* more than one tick looks at */
    struct sampler *samplers = calloc(count, sizeof(*samplers));
    struct worker worker = worker_process();

    need_descriptors(6 * count + 100);
    for (unsigned i = 0; i < count; i++) {
        samplers[i] = new_sampler(PFMC_FL_RELAXED, 10, 0);
        program_sampler(samplers[i].fd, 0, EVENT_FAULTS, 2);
        load_and_start(samplers[i].fd, worker.tid);
    }

    const uint64_t start = now_ns();
    const uint64_t cpu_at_start = process_cpu_ns();
    sleep_ms(stress_size(100, 3000));
    figure("%u idle sampling contexts take %.1f%% of a CPU", count,
           100.0 * (double)(process_cpu_ns() - cpu_at_start) / (double)(now_ns() - start));
    worker_cause(&worker, EVENT_FAULTS, 6);
    for (unsigned i = 0; i < count; i++) {
        WAIT_UNTIL(samplers[i].header->hdr_count == 3);
        close_sampler(&samplers[i]);
    }
    worker_end(&worker);
    free(samplers);
}
