/* Observes every call in each state of a context, on a fresh context each time. */
#include "transcript.h"

enum own_state {
    UNLOADED,
    LOADED,
    STARTED,
    STOPPED,
    UNLOADED_AGAIN,
    MASKED,
    MASKED_STOPPED,
    SILENT
};
enum target_state {
    TRACED,
    RUNNING,
    EXITED,
    OVERFLOWED
};

static const char *const OWN_STATES[] = {
    "unloaded",           "loaded",         "started", "stopped", "unloaded again", "masked",
    "masked and stopped", "masked silently"};
static const char *const CALL_NAMES[] = {
    NULL,   "write_pmcs", "write_pmds",     "read_pmds", "load",           "start",
    "stop", "restart",    "create_evtsets", "getinfo",   "delete_evtsets", "unload"};

static long make_call(enum call call, int fd)
{
    switch (call) {
    case WRITE_PMCS:
        return write_pmc(fd, 0, 1, CYCLES);
    case WRITE_PMDS:
        return write_pmd(fd, PMD(.reg_num = 1));
    case READ_PMDS:
        return try_read(fd, 0, 0);
    case LOAD:
        return load(fd, gettid());
    case CREATE_SETS:
        return create_set(fd, 2, 0, 0);
    case QUERY_SETS:
        return try_query(fd, 0);
    case DELETE_SETS:
        return delete_set(fd, 1);
    default:
        return call_on(call, fd);
    }
}

static int own_context(enum own_state state)
{
    const int fd = create(0);

    create_set(fd, 1, 0, 0);
    add_sampler(fd, PMD(.reg_flags = state == SILENT ? 0 : PFM_REGFL_OVFL_NOTIFY,
                        .reg_value = state >= MASKED ? -PERIOD : 0));
    if (state >= LOADED)
        load(fd, gettid());
    if (state >= STARTED)
        call_on(START, fd);
    if (state == SILENT)
        work(10);
    else if (state >= MASKED)
        work_until_message(fd);
    if (state == STOPPED || state == MASKED_STOPPED)
        call_on(STOP, fd);
    if (state == UNLOADED_AGAIN)
        call_on(UNLOAD, fd);
    return fd;
}

static void on_self(enum own_state first, enum own_state last)
{
    for (enum own_state state = first; state <= last; state++) {
        for (enum call call = WRITE_PMCS; call < CALL_COUNT; call++) {
            const int fd = own_context(state);

            say("%s, %s = %s", OWN_STATES[state], CALL_NAMES[call], outcome(make_call(call, fd)));
            close(fd);
        }
    }
}

static int context_on(pid_t child, enum target_state state)
{
    const int fd = create(0);

    create_set(fd, 1, 0, 0);
    add_sampler(fd, PMD(NOTIFIES, .reg_value = state == OVERFLOWED ? -PERIOD : 0));
    load(fd, child);
    call_on(START, fd);
    if (state != TRACED)
        release(child);
    if (state == RUNNING)
        await_worker_rounds(1);
    if (state == EXITED)
        kill_and_reap(child);
    if (state >= EXITED)
        has_message(fd, PATIENCE_MS);
    return fd;
}

static void on_child(const char *name, enum target_state state)
{
    for (enum call call = WRITE_PMCS; call < CALL_COUNT; call++) {
        const pid_t child = traced_worker();
        const int fd = context_on(child, state);

        say("%s, %s = %s", name, CALL_NAMES[call], outcome(make_call(call, fd)));
        close(fd);
        if (state != EXITED)
            kill_and_reap(child);
    }
}

void observe_own_states(void)
{
    on_self(UNLOADED, UNLOADED_AGAIN);
}

void observe_own_masked_states(void)
{
    on_self(MASKED, SILENT);
}

void observe_other_states(void)
{
    on_child("traced and stopped", TRACED);
    on_child("running", RUNNING);
    on_child("exited", EXITED);
}

void observe_other_masked_state(void)
{
    on_child("masked and running", OVERFLOWED);
}
