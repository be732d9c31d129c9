/* Faults in the thread that makes a call. */
#include "faults_library.h"

#define ENTRIES 100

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

/* The overflow is served in this thread, by the wrapper of its handler, so its faults are tried
 * too. */
static void restart_on_self(void)
{
    STEP(create(0, 0));
    record_signal(SIGIO);
    request_signal(fd, getpid(), 0);
    STEP(pfm_write_pmcs(fd, PMC(0, 0, EVENT_A), 1));
    STEP(pfm_write_pmds(fd, &sampled, 1));
    STEP(pfm_load_context(fd, ON(gettid())));
    STEP(pfm_start(fd, NULL));
    for (int round = 0; round < 2; round++) {
        STEP(cause_overflow());
        set_info(fd, 0); /* after a fault the overflow may be notified late */
        if (!has_message(fd) && message_is_lost())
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
        WAIT_UNTIL(thread_state(worker.tid) == 't');
        if (round == 0)
            STEP(pfm_restart(fd));
        else
            STEP(pfm_unload_context(fd));
        if (message_is_lost())
            return;
    }
    WAIT_UNTIL(worker_is_done(&worker));
}

static void use_version_3(void)
{
    pfarg_pmr_t pmc = {.reg_value = pmc_for(EVENT_A)};
    pfarg_pmd_attr_t pmd = {.reg_flags = PFM_REGFL_OVFL_NOTIFY,
                            .reg_value = PERIOD(SCENE_PERIOD),
                            .reg_long_reset = PERIOD(SCENE_PERIOD)};
    pfarg_pmr_t value = {0};
    pfarg_set_info_t info = {.set_id = 1};

    format.buf_size = BUFFER_SIZE;
    STEP(fd = pfm_create(PFM_FL_SMPL_FMT, &(pfarg_sinfo_t){0}, PFM_DFL_SMPL_NAME, &format,
                         sizeof(format)));
    STEP(pfm_create_sets(fd, 0, &(pfarg_set_desc_t){.set_id = 1}, sizeof(pfarg_set_desc_t)));
    STEP(pfm_getinfo_sets(fd, 0, &info, sizeof(info)));
    close(fd);
    fd = -1;
    STEP(fd = pfm_create(0, NULL));
    STEP(pfm_write(fd, 0, PFM_RW_PMC, &pmc, sizeof(pmc)));
    STEP(pfm_write(fd, 0, PFM_RW_PMD_ATTR, &pmd, sizeof(pmd)));
    STEP(pfm_attach(fd, 0, worker.tid));
    STEP(pfm_set_state(fd, 0, PFM_ST_START));
    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    STEP(pfm_set_state(fd, 0, PFM_ST_RESTART));
    worker_cause(&worker, EVENT_A, 1);
    STEP(pfm_read(fd, 0, PFM_RW_PMD_ATTR, &pmd, sizeof(pmd)));
    expect(pmd.reg_value == PERIOD(SCENE_PERIOD) + 1);
    STEP(pfm_write(fd, 0, PFM_RW_PMD, &value, sizeof(value)));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(pfm_set_state(fd, 0, PFM_ST_STOP));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(pfm_attach(fd, 0, PFM_NO_TARGET));
    STEP(pfm_read(fd, 0, PFM_RW_PMD, &value, sizeof(value)));
    expect(value.reg_value == HITS);
}

static void create_first(void)
{
    STEP(create(0, 0));
    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    cause(EVENT_A, HITS);
    expect(pmd_value(fd, 0) == HITS);
}

#define STORY(name)                                                                                \
    FAULTS_CASE(faults_as_we_##name)                                                               \
    {                                                                                              \
        close(new_context(0));                                                                     \
        try_in_library(VICTIM_CALLER, name, EVERY_CALL);                                           \
    }

STORY(count_on_self)
STORY(switch_sets)
STORY(sample_another_process)
STORY(restart_on_self)
STORY(block_another_process)
STORY(call_from_a_forked_child)
STORY(use_version_3)

/* It reads the variables, probes the host and loads the tables, with thousands of allocations. */
FAULTS_CASE(faults_in_the_first_creation)
{
    try_in_library(VICTIM_CALLER, create_first, 60);
}
