/*
 * Each system call and allocation of each context call fails in turn, in a process of its own.
 * A story is a program's calls from creation to close, and always ends with exact counts.
 */
#include "injection.h"
#include "stress.h"

#include "calls/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define HITS        25
#define ENTRIES     100
#define BUFFER_SIZE 8192

/* Shared with the processes that tell the story. */
static struct trial {
    unsigned step; /* the call in which a fault is due */
    unsigned nth;
    unsigned variant;
    unsigned steps_told;
    bool has_struck;
    bool has_another_variant;
    unsigned refusals;
} * trial;

static int fd = -1;
static struct fault fault;
static bool may_be_spoiled;
static const char *failed_call = "";

#define expect(condition)                                                                          \
    if (!(condition))                                                                              \
    fail_at(__FILE__, __LINE__, "%s gave %s in %s, and then not: %s [%s]", fault.in,               \
            strerrorname_np(fault.error), failed_call, #condition, pfmc_last_error())

/* All that the contract lets a program see, but for times. */
struct snapshot {
    struct context_status status;
    struct register_row pmcs[8];
    struct register_row pmds[8];
    struct set_row sets[4];
};

static int64_t ask(enum call_op op, void *data, size_t size)
{
    return library_call(fd, &(struct call){.op = op, .data = data, .size = size});
}

/* False if the counts are refused, since they have missed events. */
static bool take_snapshot(struct snapshot *now)
{
    memset(now, 0, sizeof(*now));
    if (fd < 0)
        return true;
    assert_int_equal(ask(CALL_STATUS, &now->status, sizeof(now->status)), 0);
    assert_in_range(ask(CALL_LIST_PMCS, now->pmcs, sizeof(now->pmcs)), 0, sizeof(now->pmcs));
    assert_in_range(ask(CALL_LIST_SETS, now->sets, sizeof(now->sets)), 0, sizeof(now->sets));

    const bool has_counts = ask(CALL_LIST_PMDS, now->pmds, sizeof(now->pmds)) >= 0;
    for (struct register_row *row = now->pmds; row < now->pmds + COUNT_OF(now->pmds); row++)
        row->time_enabled = row->time_active = row->time_running = 0;
    for (size_t i = 0; i < COUNT_OF(now->sets); i++)
        now->sets[i].duration = 0;
    return has_counts;
}

static bool says(const char *words)
{
    return strstr(pfmc_last_error(), words) != NULL;
}

static bool names_the_cause(void)
{
    switch (fault.error) {
    case EMFILE:
        return says("ulimit -n") || says("EMFILE");
    case ENFILE:
        return says("fs.file-max") || says("ENFILE");
    case ENOMEM:
        return says("memory") || says("ENOMEM") || says("ulimit -v");
    case ENOSPC:
        return says("max_user_watches");
    case EACCES:
        return says("EACCES") || says("not permitted");
    case EAGAIN:
        return says("ulimit -u");
    default:
        return says(strerrorname_np(fault.error));
    }
}

static bool errno_fits(int error)
{
    return error == fault.error || (error == EPERM && fault.error == EACCES) ||
           (error == ENOMEM && (fault.error == ENOSPC || fault.error == EAGAIN));
}

static struct snapshot before;

static void begin_step(const char *call)
{
    if (trial->steps_told++ != trial->step)
        return;
    failed_call = call;
    take_snapshot(&before);
    injection_arm(trial->nth, trial->variant);
}

/* True if the call must be made again. */
static bool end_step(long result)
{
    const int error = errno;
    struct snapshot after;

    if (trial->steps_told - 1 == trial->step && !trial->has_struck) {
        fault = injection_disarm();
        trial->has_struck = fault.in != NULL;
        trial->has_another_variant = trial->has_struck && injection_has_another_variant();
        if (result == -1 && trial->has_struck) {
            trial->refusals++;
            expect(errno_fits(error));
            expect(names_the_cause());
        }
        may_be_spoiled = !take_snapshot(&after);
        expect(!may_be_spoiled || (says("missed events") && (result == -1 || names_the_cause())));
        if (result == -1 && trial->has_struck) {
            expect(may_be_spoiled || memcmp(&before, &after, sizeof(after)) == 0);
            return true;
        }
    }
    expect(result != -1);
    return false;
}

/* Counters that may have missed events must refuse to be read; the story ends there. */
#define STEP(call)                                                                                 \
    do {                                                                                           \
        begin_step(#call);                                                                         \
        while (end_step((long)(call)) && !may_be_spoiled)                                          \
            continue;                                                                              \
        if (may_be_spoiled)                                                                        \
            return;                                                                                \
    } while (false)

#define PMC(number, set, event)                                                                    \
    (&(pfarg_pmc_t){.reg_num = (number), .reg_set = (set), .reg_value = pmc_of[(event)-EVENT_A]})
#define PMD(number, set) (&(pfarg_pmd_t){.reg_num = (number), .reg_set = (set)})
#define ON(target)       (&(pfarg_load_t){.load_pid = (uint32_t)(target)})

static uint64_t pmc_of[3];
static pfarg_pmd_t reading;
static pfarg_pmd_t sampled;
static pfm_dfl_smpl_arg_t format;
static struct worker worker;
static void *mapping = MAP_FAILED;

static int create(uint32_t flags, uint64_t buffer_size)
{
    format.buf_size = buffer_size;
    return fd = pfm_create_context(&(pfarg_ctx_t){.ctx_flags = flags},
                                   buffer_size != 0 ? PFM_DFL_SMPL_NAME : NULL, &format,
                                   buffer_size != 0 ? sizeof(format) : 0);
}

static int read_one(unsigned number, unsigned set)
{
    reading = *PMD(number, set);
    return pfm_read_pmds(fd, &reading, 1);
}

static void count_on_self(void)
{
    STEP(create(0, 0));
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, PMD(0, 0), 1));
    STEP(pfm_load_context(fd, ON(gettid())));
    STEP(pfm_start(fd, NULL));
    cause(EVENT_A, HITS);
    STEP(read_one(0, 0));
    STEP(pfm_write_pmcs(fd, PMC(1, 0, EVENT_B), 1));
    STEP(pfm_write_pmds(fd, PMD(1, 0), 1));
    cause(EVENT_A, HITS);
    STEP(pfm_write_pmcs(fd, PMC(1, 0, EVENT_C), 1));
    cause(EVENT_C, HITS);
    STEP(pfm_stop(fd));
    cause(EVENT_A, HITS);
    STEP(pfm_start(fd, NULL));
    cause(EVENT_A, HITS);
    STEP(pfm_unload_context(fd));
    cause(EVENT_A, HITS);
    STEP(read_one(0, 0));
    expect(reading.reg_value == UINT64_C(3) * HITS && pmd_value(fd, 1) == HITS);
}

static void switch_sets(void)
{
    STEP(create(PFMC_FL_RELAXED, 0));
    STEP(pfm_create_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1));
    for (uint16_t set = 0; set < 2; set++) {
        STEP(pfm_write_pmcs(fd, PMC(0, set, EVENT_A), 1));
        STEP(pfm_write_pmds(fd, PMD(0, set), 1));
    }
    STEP(pfm_load_context(fd, ON(worker.tid)));
    STEP(pfm_start(fd, NULL));
    worker_cause(&worker, EVENT_A, 1);
    STEP(pfm_start(fd, &(pfarg_start_t){.start_set = 1}));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){.set_id = 1}, 1));
    STEP(read_one(0, 1));
    expect(reading.reg_value == HITS);
    STEP(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1));
    worker_cause(&worker, EVENT_A, 1);
    STEP(read_one(0, 0));
    expect(reading.reg_value == 2);
}

static void sample_another_process(void)
{
    static char drained[ENTRIES * ENTRY_SIZE];
    ssize_t size = 0;

    STEP(create(0, BUFFER_SIZE));
    STEP(mapping = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0));
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, &sampled, 1));
    STEP(pfm_load_context(fd, ON(worker.tid)));
    STEP(pfm_start(fd, NULL));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(pfmc_reset(fd, PFMC_RESET_BUFFER | PFMC_RESET_PERIODS));
    worker_cause(&worker, EVENT_A, HITS);
    format.buf_size = (uint64_t)100 * BUFFER_SIZE;
    STEP(pfmc_set_buffer(fd, PFM_DFL_SMPL_NAME, &format, sizeof(format)));
    STEP(pfmc_buffer(fd) != NULL ? 0 : -1);
    worker_cause(&worker, EVENT_A, HITS);
    STEP(pfm_stop(fd));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(size = pfmc_drain(fd, drained, sizeof(drained)));
    expect(size == 2 * HITS / SCENE_PERIOD * ENTRY_SIZE);
}

static int cause_overflow(void)
{
    cause(EVENT_A, SCENE_PERIOD);
    return 0;
}

/* The overflow is served in this thread, by the relay, so its faults are tried too. */
static void restart_on_self(void)
{
    STEP(create(0, 0));
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, &sampled, 1));
    STEP(pfm_load_context(fd, ON(gettid())));
    STEP(pfm_start(fd, NULL));
    for (int round = 0; round < 2; round++) {
        STEP(cause_overflow());
        if (!has_message(fd) && logged_lines("notifications are lost") > 0)
            return;
        expect(has_message(fd));
        next_message(fd, PFM_MSG_OVFL);
        STEP(pfm_restart(fd));
    }
    cause(EVENT_A, 1);
    STEP(read_one(0, 0));
    expect(reading.reg_value == PERIOD(SCENE_PERIOD) + 1);
}

static void block_another_process(void)
{
    STEP(create(PFM_FL_NOTIFY_BLOCK, 0));
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, &sampled, 1));
    STEP(pfm_load_context(fd, ON(worker.tid)));
    STEP(pfm_start(fd, NULL));
    worker_begin(&worker, EVENT_A, HITS);
    for (int round = 0; round < HITS / SCENE_PERIOD; round++) {
        next_message(fd, PFM_MSG_OVFL);
        WAIT_UNTIL(thread_state(worker.tid) == 'T');
        if (round == 0)
            STEP(pfm_restart(fd));
        else
            STEP(pfm_unload_context(fd));
    }
    WAIT_UNTIL(worker_is_done(&worker));
}

static void steps_of_the_child(void)
{
    STEP(mapping = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0));
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, PMD(0, 0), 1));
    STEP(pfm_load_context(fd, ON(gettid())));
    STEP(pfm_start(fd, NULL));
    cause(EVENT_A, HITS);
    STEP(read_one(0, 0));
    expect(reading.reg_value == HITS);
}

static void tell(void (*story)(void))
{
    const struct resources at_first = resources_now();

    story();
    if (mapping != MAP_FAILED)
        munmap(mapping, BUFFER_SIZE);
    close(fd);
    assert_resources_return_to(&at_first);
}

static void be_the_child(void *unused)
{
    (void)unused;
    tell(steps_of_the_child);
}

static void call_from_a_forked_child(void)
{
    assert_ok(create(0, BUFFER_SIZE));
    assert_child_succeeds(child_start(be_the_child, NULL));
}

static void create_first(void)
{
    STEP(create(0, 0));
    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    cause(EVENT_A, HITS);
    expect(pmd_value(fd, 0) == HITS);
}

static void (*story)(void);

static void hold_trial(void *unused)
{
    (void)unused;
    assert_ok(dup2(memfd_create("log", 0), STDERR_FILENO)); /* for this trial's lines alone */
    worker = worker_process();
    tell(story);
    WAIT_UNTIL(thread_state(worker.tid) != 'T');
    worker_end(&worker);
}

static bool passes(void)
{
    int status = 0;

    trial->steps_told = 0;
    trial->has_struck = trial->has_another_variant = false;
    assert_ok(waitpid(child_start(hold_trial, NULL), &status, 0));
    if (status != 0)
        printf("  in step %u, at its call %u, with status 0x%x\n", trial->step, trial->nth, status);
    return status == 0;
}

/* Takes every `stride`th call, from one that the seed chooses. */
static void try_each_fault(void (*chosen)(void), unsigned stride)
{
    struct dice dice = dice_for(0);
    unsigned faults = 0;
    unsigned failures = 0;

    for (size_t i = 0; i < COUNT_OF(pmc_of); i++)
        pmc_of[i] = pmc_counting(EVENT_A + i);
    sampled = sampling_pmd(0, SCENE_PERIOD);
    story = chosen;
    trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    trial->step = UINT32_MAX;
    assert_true(passes());

    const unsigned steps = trial->steps_told;
    for (trial->step = 0; trial->step < steps; trial->step++) {
        trial->nth = roll(&dice, 1, stride);
        do {
            failures += !passes();
            faults += trial->has_struck;
            trial->variant = trial->has_another_variant ? trial->variant + 1 : 0;
            trial->nth += trial->variant == 0 ? stride : 0;
        } while (trial->has_struck);
    }
    figure("%u faults in %u calls; %u made the call fail", faults, steps, trial->refusals);
    assert_int_equal(failures, 0);
    assert_int_not_equal(faults, 0);
}

#define STORY(name)                                                                                \
    CASE_WITH(faults_as_we_##name, .seconds = 200, .may_leak = true)                               \
    {                                                                                              \
        close(new_context(0));                                                                     \
        try_each_fault(name, 1);                                                                   \
    }

STORY(count_on_self)
STORY(switch_sets)
STORY(sample_another_process)
STORY(restart_on_self)
STORY(block_another_process)
STORY(call_from_a_forked_child)

/* It reads the variables, probes the host and loads the tables, with thousands of allocations. */
CASE_WITH(faults_in_the_first_creation, .seconds = 200, .may_leak = true)
{
    try_each_fault(create_first, stress_size(41, 1));
}
