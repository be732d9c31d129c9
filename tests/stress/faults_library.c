#include "faults_library.h"

#include "calls/invocation.h"
#include "calls/library.h"

#include <string.h>
#include <sys/wait.h>

int fd = -1;
pfarg_pmd_t reading;
pfarg_pmd_t sampled;
pfm_dfl_smpl_arg_t format;
struct worker worker;
bool has_killed_worker;
void *mapping = MAP_FAILED;

static uint64_t pmc_of[3];
static void (*story)(void);

/* All that the contract lets a program see, but for times. */
struct visible {
    struct context_status status;
    struct register_row pmcs[8];
    struct register_row pmds[8];
    struct set_row sets[4];
};
_Static_assert(sizeof(struct visible) <= SNAPSHOT_SIZE, "it is a snapshot");

static int64_t ask(enum call_op op, void *data, size_t size)
{
    struct frontend frontend = library_frontend();
    const struct invocation invocation = {.frontend = &frontend,
                                          .args = (uint64_t[]){(uint64_t)fd}};

    return invocation_call(&invocation, &(struct call){.op = op, .data = data, .size = size});
}

static bool take_snapshot(void *snapshot)
{
    struct visible *now = snapshot;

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

uint64_t pmc_for(enum event event)
{
    return pmc_of[event - EVENT_A];
}

int create(uint32_t flags, uint64_t buffer_size)
{
    format.buf_size = buffer_size;
    return fd = pfm_create_context(&(pfarg_ctx_t){.ctx_flags = flags},
                                   buffer_size != 0 ? PFM_DFL_SMPL_NAME : NULL, &format,
                                   buffer_size != 0 ? sizeof(format) : 0);
}

int read_one(unsigned number, unsigned set)
{
    reading = *PMD(number, set);
    return pfm_read_pmds(fd, &reading, 1);
}

bool message_is_lost(void)
{
    return logged_lines("notifications are lost") > 0 && names_the_cause(trial_log());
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

static void tell(void (*steps)(void))
{
    const struct resources at_first = resources_now();

    steps();
    if (mapping != MAP_FAILED)
        unmap_buffer(mapping);
    close(fd);
    assert_resources_return_to(&at_first);
}

static void be_the_child(void *unused)
{
    (void)unused;
    tell(steps_of_the_child);
}

void call_from_a_forked_child(void)
{
    assert_ok(create(0, BUFFER_SIZE));
    assert_child_succeeds(child_start(be_the_child, NULL));
}

static void tell_with_worker(void)
{
    worker = worker_process();
    tell(story);
    if (has_killed_worker) {
        assert_ok(waitpid(worker.tid, NULL, 0));
    } else {
        WAIT_UNTIL(thread_state(worker.tid) != 't');
        worker_end(&worker);
    }
}

void try_in_library(enum victim victim, void (*chosen)(void), unsigned quick_calls)
{
    for (size_t i = 0; i < COUNT_OF(pmc_of); i++)
        pmc_of[i] = pmc_counting(EVENT_A + i);
    sampled = sampling_pmd(0, SCENE_PERIOD);
    story = chosen;
    place = (struct place){victim, pfmc_last_error, take_snapshot};
    try_each_fault(tell_with_worker, quick_calls);
}
