/* PFMC_FL_FOLLOW: a whole tree of threads and processes in one context. */
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#define THREADS 100
#define HITS    100
#define MEMBERS 5 /* of the tree, each of which causes HITS events */

static int gate[2];
static int ready[2];

static void *work(void *unused)
{
    cause(EVENT_A, HITS);
    return unused;
}

static void await_gate(void)
{
    char byte;

    assert_int_equal(read(gate[0], &byte, 1), 0);
}

static void *wait_and_work(void *unused)
{
    await_gate();
    return work(unused);
}

static void outlive_parent(void *pipe_ends)
{
    const int *ends = pipe_ends;
    pthread_t thread;
    char byte;

    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    assert_int_equal(pthread_create(&thread, NULL, work, NULL), 0);
    work(NULL);
    pthread_join(thread, NULL);
}

/* Two threads from before the load, a later one, and an orphan with a thread of its own. */
static void be_the_tree(void *unused)
{
    pthread_t early, late;
    int parent_lives[2];

    close(gate[1]);
    assert_int_equal(pthread_create(&early, NULL, wait_and_work, NULL), 0);
    assert_ok(write(ready[1], "", 1));
    wait_and_work(unused);
    assert_int_equal(pthread_create(&late, NULL, work, NULL), 0);
    pthread_join(early, NULL);
    pthread_join(late, NULL);
    assert_ok(pipe(parent_lives));
    child_start(outlive_parent, parent_lives);
}

static pid_t start_tree(void)
{
    char byte;

    need_breakpoints();
    assert_ok(pipe(gate));
    assert_ok(pipe(ready));

    const pid_t root = child_start(be_the_tree, NULL);
    assert_int_equal(read(ready[0], &byte, 1), 1);
    close(gate[0]);
    close(ready[0]);
    close(ready[1]);
    return root;
}

CASE(following_counts_every_thread_and_descendant)
{
    const pid_t root = start_tree();
    const int fd = new_context(PFMC_FL_FOLLOW);

    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, root);
    close(gate[1]);
    next_message(fd, PFM_MSG_END);
    assert_int_equal(pmd_value(fd, 0), MEMBERS * HITS);
    assert_child_succeeds(root);
    close(fd);
}

static void exec_as_setuid(void *unused)
{
    (void)unused;
    assert_ok(setresuid(65534, 0, 0));
    assert_ok(execl("/bin/true", "true", NULL));
}

/* A child that loses its CPU in the middle of the exec can go unnoticed, so several are run. */
static void run_setuid_children(void *unused)
{
    close(gate[1]);
    await_gate();
    for (int i = 0; i < MEMBERS; i++)
        assert_child_succeeds(child_start(exec_as_setuid, unused));
}

CASE(a_total_that_lacks_a_setuid_descendant_is_refused)
{
    if (geteuid() != 0)
        skip_because("only root can become another user");
    assert_ok(pipe(gate));

    const pid_t root = child_start(run_setuid_children, NULL);
    const int fd = new_context(PFMC_FL_FOLLOW);
    close(gate[0]);
    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, root);
    close(gate[1]);
    next_message(fd, PFM_MSG_END);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EPERM);
    assert_logged("when it ran a setuid");
    assert_child_succeeds(root);
    close(fd);
}

struct census {
    uint32_t tids[MEMBERS];
    unsigned samples[MEMBERS];
    unsigned in_root;
};

static void count_entries(const struct sampler *sampler, pid_t root, struct census *census)
{
    for (uint64_t i = 0; i < sampler->header->hdr_count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler->header, i, 0);
        size_t member = 0;

        while (census->tids[member] != 0 && census->tids[member] != entry->pid)
            assert_true(++member < MEMBERS);
        census->tids[member] = entry->pid;
        census->samples[member]++;
        census->in_root += entry->tgid == (uint32_t)root;
        assert_int_equal(entry->last_reset_val, PERIOD(1));
    }
}

CASE(followed_samples_name_their_threads_and_outlast_a_full_buffer)
{
    const pid_t root = start_tree();
    const struct sampler sampler = new_sampler(PFMC_FL_FOLLOW, 7, 0);
    struct census census = {0};
    pfarg_msg_t message;

    program_sampler(sampler.fd, 0, EVENT_A, 1);
    program_counter(sampler.fd, 1, EVENT_A);
    load_and_start(sampler.fd, root);
    close(gate[1]);
    assert_child_succeeds(root);
    do {
        assert_int_equal(read(sampler.fd, &message, sizeof(message)), sizeof(message));
        count_entries(&sampler, root, &census);
    } while (message.type == PFM_MSG_OVFL && assert_ok(pfm_restart(sampler.fd)) == 0);

    for (size_t member = 0; member < MEMBERS; member++)
        assert_int_equal(census.samples[member], HITS);
    assert_int_equal(census.in_root, 3 * HITS);
    assert_int_equal(sampler.header->hdr_lost, 0);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(1));
    assert_int_equal(pmd_value(sampler.fd, 1), MEMBERS * HITS);
    close_sampler(&sampler);
}

static void work_in_child(void *unused)
{
    work(unused);
}

CASE(a_process_can_follow_itself_and_stop_all_at_once)
{
    const int fd = new_context(PFMC_FL_FOLLOW);
    pthread_t thread;

    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    for (int round = 0; round < 2; round++) {
        assert_int_equal(pthread_create(&thread, NULL, work, NULL), 0);
        pthread_join(thread, NULL);
        assert_child_succeeds(child_start(work_in_child, NULL));
        work(NULL);
        assert_ok(pfm_stop(fd));
        assert_int_equal(pmd_value(fd, 0), 3 * HITS);
    }
    close(fd);
}

static void assert_load_is_refused(int fd, const char *reason)
{
    assert_errno(try_load(fd, gettid()), EINVAL);
    assert_non_null(strstr(pfmc_last_error(), reason));
    close(fd);
}

static int following_sampler(uint32_t flags, pfarg_pmd_t pmd)
{
    const int fd = new_sampling_context(PFMC_FL_FOLLOW | flags, buffer_size_for(10, 1));

    program(fd, EVENT_A, pmd);
    return fd;
}

CASE(what_cannot_be_followed_exactly_is_refused_with_the_reason)
{
    pfarg_pmd_t pmd = sampling_pmd(0, 10);
    int fd = new_context(PFMC_FL_FOLLOW);

    program(fd, EVENT_A, pmd);
    assert_load_is_refused(fd, "give the context a buffer");
    assert_load_is_refused(following_sampler(PFM_FL_NOTIFY_BLOCK, pmd), "nor block");
    fd = following_sampler(0, pmd);
    create_set(fd, 1, 0, 0);
    assert_load_is_refused(fd, "cannot switch event sets");
    pmd.reg_smpl_pmds[0] = BIT(0);
    assert_load_is_refused(following_sampler(0, pmd), "record and reset no PMDs");
    pmd.reg_short_reset = PERIOD(11);
    assert_load_is_refused(following_sampler(0, pmd), "one period");
}

CASE(a_followed_processs_events_cannot_change)
{
    const int fd = following_sampler(0, sampling_pmd(0, 10));
    pfarg_pmc_t pmc = {.reg_value = pmc_counting(EVENT_B)};
    pfarg_pmd_t pmd = sampling_pmd(0, 20);

    load_and_start(fd, gettid());
    assert_errno(pfm_write_pmcs(fd, &pmc, 1), EBUSY);
    assert_errno(pfm_write_pmds(fd, &pmd, 1), EBUSY);
    assert_errno(pfmc_set_buffer(fd, NULL, NULL, 0), EBUSY);
    assert_ok(pfm_unload_context(fd));
    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    close(fd);
}

static void *work_once(void *unused)
{
    cause(EVENT_A, 1);
    return unused;
}

static void start_threads(void *unused)
{
    pthread_t thread;

    close(gate[1]);
    await_gate();
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&thread, NULL, work_once, unused), 0);
        pthread_join(thread, NULL);
    }
    assert_ok(write(ready[1], "", 1));
}

/* The kernel refuses to read a group of which an exiting thread has only a part. */
CASE(a_program_can_be_read_while_its_threads_come_and_go)
{
    const int fd = new_context(PFMC_FL_FOLLOW);

    assert_ok(pipe(gate));
    assert_ok(pipe(ready));

    const pid_t root = child_start(start_threads, NULL);
    program_counter(fd, 0, EVENT_A);
    program_counter(fd, 1, EVENT_B);
    program_counter(fd, 2, EVENT_FAULTS);
    load_and_start(fd, root);
    close(gate[1]);
    while (poll(&(struct pollfd){.fd = ready[0], .events = POLLIN}, 1, 0) == 0)
        assert_in_range(pmd_value(fd, 0), 0, THREADS);
    assert_child_succeeds(root);
    assert_int_equal(pmd_value(fd, 0), THREADS);
    close(fd);
    close(gate[0]);
    close(ready[0]);
    close(ready[1]);
}
