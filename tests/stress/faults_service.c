/* Faults in the service thread. The story waits without a call, which would do the work itself. */
#include "faults_library.h"

#undef BIT /* the engine has its own */
#include "driver/state.h"
#include "engine/engine.h"
#include "support/lock.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define ENTRIES 4

/* Whether the set counts. Taking the lock also waits for the service thread to finish its turn. */
static bool is_running(unsigned set)
{
    struct stat socket = {0};
    sigset_t mask;

    fstat(fd, &socket);
    const context_id id = engine_find(socket.st_ino);
    engine_lock(&mask);
    const struct context *context = table_find_id(id);
    const bool runs = context != NULL && context->driver->is_counting && context->active->id == set;
    engine_unlock(&mask);
    return runs;
}

static bool story_ends(void)
{
    is_running(0);
    step_end(0);
    expect(!has_killed_worker || !message_is_lost()); /* its reader may wait for nothing else */
    return counts_are_refused() || message_is_lost();
}

/* The service thread must bring about `outcome`, or else say why not. */
#define SERVE(action, outcome)                                                                     \
    do {                                                                                           \
        step_begin(#action);                                                                       \
        action;                                                                                    \
        WAIT_UNTIL((outcome) || names_the_cause(trial_log()));                                     \
        if (story_ends())                                                                          \
            return;                                                                                \
        WAIT_UNTIL(outcome);                                                                       \
    } while (false)

static void start_sampling(uint32_t flags, uint64_t buffer_size)
{
    assert_ok(create(flags, buffer_size));
    program_sampler(fd, 0, EVENT_A, SCENE_PERIOD);
    load_and_start(fd, worker.tid);
}

static void fill_a_buffer(void)
{
    start_sampling(0, buffer_size_for(ENTRIES, 0));
    mapping = (void *)map_buffer(fd, buffer_size_for(ENTRIES, 0));

    const volatile pfm_dfl_smpl_hdr_t *header = mapping;
    for (int round = 0; round < 2; round++) {
        SERVE(worker_cause(&worker, EVENT_A, SCENE_PERIOD), header->hdr_count == 1);
        SERVE(worker_cause(&worker, EVENT_A, (uint64_t)ENTRIES * SCENE_PERIOD), has_message(fd));
        next_message(fd, PFM_MSG_OVFL);
        expect(header->hdr_count == ENTRIES && header->hdr_lost == 0);
        assert_ok(pfm_restart(fd));
    }
    worker_cause(&worker, EVENT_A, 1);
    expect(pmd_value(fd, 0) == PERIOD(SCENE_PERIOD) + 1);
}

static void notify(void)
{
    start_sampling(0, 0);
    for (int round = 0; round < 2; round++) {
        SERVE(worker_cause(&worker, EVENT_A, SCENE_PERIOD + 1), has_message(fd));
        next_message(fd, PFM_MSG_OVFL);
        expect(pmd_value(fd, 0) == 0);
        assert_ok(pfm_restart(fd));
    }
    worker_cause(&worker, EVENT_A, 1);
    expect(pmd_value(fd, 0) == PERIOD(SCENE_PERIOD) + 1);
}

static void switch_sets(void)
{
    pfarg_pmd_t trigger = {.reg_value = PERIOD(SCENE_PERIOD), .reg_ovfl_switch_cnt = 1};

    assert_ok(create(0, 0));
    create_set(fd, 0, PFM_SETFL_OVFL_SWITCH, 0);
    create_set(fd, 1, PFM_SETFL_TIME_SWITCH, 5 * MILLISECOND);
    create_set(fd, 2, 0, 0);
    program(fd, EVENT_A, trigger);
    program(fd, EVENT_B, *PMD(0, 1));
    program(fd, EVENT_A, *PMD(0, 2));
    load_and_start(fd, worker.tid);
    SERVE(worker_cause(&worker, EVENT_A, SCENE_PERIOD), is_running(1) || is_running(2));
    SERVE(worker_cause(&worker, EVENT_CLOCK, 6 * MILLISECOND), is_running(2));
    worker_cause(&worker, EVENT_A, HITS);
    expect(read_pmd(fd, 2, 0).reg_value == HITS);
    expect(set_info(fd, 1).set_runs == 1 && set_info(fd, 2).set_runs == 1);
}

static bool is_held(void)
{
    return has_message(fd) && thread_state(worker.tid) == 't';
}

static void block_a_target(void)
{
    start_sampling(PFM_FL_NOTIFY_BLOCK, 0);
    SERVE(worker_begin(&worker, EVENT_A, HITS), is_held());
    next_message(fd, PFM_MSG_OVFL);
    SERVE(assert_ok(pfm_restart(fd)), is_held());
    next_message(fd, PFM_MSG_OVFL);
    SERVE(assert_ok(pfm_restart(fd)), worker_is_done(&worker));
    expect(pmd_value(fd, 0) == PERIOD(SCENE_PERIOD) + HITS % SCENE_PERIOD);
}

/* The signal has no handler, so the end message must not raise it. */
static void see_a_target_exit(void)
{
    assert_ok(create(0, 0));
    program_counter(fd, 0, EVENT_A);
    request_signal(fd, getpid(), SIGUSR1);
    load_and_start(fd, worker.tid);
    worker_cause(&worker, EVENT_A, HITS);
    has_killed_worker = true;
    SERVE(assert_ok(kill(worker.tid, SIGKILL)), has_message(fd)); /* a wait would do the work */
    next_message(fd, PFM_MSG_END);
    expect(pmd_value(fd, 0) == HITS);
}

static void keep_descriptors(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

static void end_process(pid_t pid)
{
    assert_ok(kill(pid, SIGKILL));
    assert_ok(waitpid(pid, NULL, 0));
}

/* In another process, since the hook on close would end the context itself. */
static void see_the_last_close(void)
{
    start_sampling(PFM_FL_NOTIFY_BLOCK, BUFFER_SIZE);
    worker_begin(&worker, EVENT_A, (uint64_t)BUFFER_SIZE / ENTRY_SIZE * SCENE_PERIOD);
    WAIT_UNTIL(is_held());

    const pid_t holder = child_start(keep_descriptors, NULL);
    close(fd);
    fd = -1;
    /* A late block may have come after the work was done. */
    SERVE(end_process(holder), worker_is_done(&worker) && thread_state(worker.tid) != 't');
}

static void call_a_creator_with_one_free(void *lowest_free)
{
    struct rlimit limit;

    assert_ok(getrlimit(RLIMIT_NOFILE, &limit));

    const struct rlimit tight = {(rlim_t) * (int *)lowest_free + 1, limit.rlim_max};
    assert_ok(prlimit(getppid(), RLIMIT_NOFILE, &tight, NULL));
    assert_errno(pfm_write_pmds(fd, PMD(0, 0), 1), EMFILE);
    assert_non_null(strstr(pfmc_last_error(), "ulimit -n"));
    assert_ok(prlimit(getppid(), RLIMIT_NOFILE, &limit, NULL));
    assert_ok(pfm_write_pmds(fd, PMD(0, 0), 1));
}

/* A call brings two descriptors. The kernel drops the one that finds no room, with no error. */
CASE(a_call_whose_data_finds_no_descriptor_says_so)
{
    fd = new_context(0);

    int lowest_free = (int)assert_ok(dup(fd));
    close(lowest_free);
    assert_child_succeeds(child_start(call_a_creator_with_one_free, &lowest_free));
    close(fd);
}

#define STORY(name)                                                                                \
    FAULTS_CASE(service_faults_as_we_##name)                                                       \
    {                                                                                              \
        close(new_context(0));                                                                     \
        try_in_library(VICTIM_SERVICE, name, 16);                                                  \
    }

STORY(fill_a_buffer)
STORY(notify)
STORY(switch_sets)
STORY(block_a_target)
STORY(see_a_target_exit)
STORY(see_the_last_close)
STORY(call_from_a_forked_child)
