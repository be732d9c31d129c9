/* What is written to a ctl file of pfmfs. A line that begins with ! lets the target work instead.
 */
#include "sandbox.h"

#include "ctl/ctl.h"

#include <stdlib.h>
#include <string.h>

#define ROWS 32

/* What a command that fails must leave as it was. */
struct state {
    struct context_status status;
    struct register_row pmcs[ROWS];
    struct set_row sets[ROWS];
};

static void take_state(context_id id, struct state *state)
{
    memset(state, 0, sizeof(*state));
    sandbox_check(id);
    sandbox_call(id, CALL_STATUS, &state->status, sizeof(state->status));
    sandbox_call(id, CALL_LIST_PMCS, state->pmcs, sizeof(state->pmcs));
    sandbox_call(id, CALL_LIST_SETS, state->sets, sizeof(state->sets));
    /* A rotation of sets goes on meanwhile. */
    state->status.active_set = 0;
    for (size_t i = 0; i < ROWS; i++)
        state->sets[i].duration = state->sets[i].runs = 0;
}

static void write_line(struct handle *ctl, const char *line, size_t size)
{
    static struct state before;
    static struct state after;

    take_state(ctl->node->id, &before);
    if (CTL_KIND.write(ctl, sandbox_target(), line, size, 0) == 0)
        return;
    check(ctl->node->error != NULL);
    take_state(ctl->node->id, &after);
    /* A carriage return ends a command too, and the ones before it stand. */
    check(memchr(line, '\r', size) != NULL || memcmp(&before, &after, sizeof(after)) == 0);
}

static void read_files(const struct handle *handle)
{
    static printer *const REPORTS[] = {report_status, report_error, report_pmcs,   report_pmds,
                                       report_counts, report_sets,  report_samples};
    FILE *nowhere = fopen("/dev/null", "we");

    for (size_t i = 0; i < sizeof(REPORTS) / sizeof(REPORTS[0]); i++)
        REPORTS[i](handle, nowhere);
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct handle *ctl = calloc(1, CTL_KIND.handle_size);

    sandbox_enter(&SCRIPTED_SKYLAKE);
    check(ctl != NULL && node_create("fuzz", &ctl->node) == 0);
    ctl->opener = sandbox_target();
    CTL_KIND.open(ctl);
    for (const char *line = (const char *)data, *end = line + size; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const size_t length = (size_t)((newline != NULL ? newline + 1 : end) - line);
        if (line[0] == '!')
            sandbox_work(length < 20 ? 50 * (unsigned)length : 1000);
        else
            write_line(ctl, line, length);
        line += length;
    }
    CTL_KIND.release(ctl);
    read_files(ctl);

    const context_id id = ctl->node->id;
    node_end(ctl->node);
    node_put(ctl->node);
    sandbox_close(-1, id);
    free(ctl);
    return 0;
}
