/* Prints a context's status, registers, sets and samples as text. */
#include "files/files.h"
#include "support/proc.h"

#include <inttypes.h>

static const char *yes_or_no(bool truth)
{
    return truth ? "yes" : "no";
}

static void print_target(const struct context_status *status, FILE *out)
{
    if (status->target < 0)
        fputs("target none\n", out);
    else
        fprintf(out, "target %s%d\n", status->flags & PFM_FL_SYSTEM_WIDE ? "cpu " : "",
                status->target);
}

static void print_flags(uint32_t flags, FILE *out)
{
    bool has_any = false;

    fputs("flags", out);
    for (size_t i = 0; i < COUNT_OF(CONTEXT_FLAGS); i++) {
        if (flags & CONTEXT_FLAGS[i].bit) {
            fprintf(out, " %s", CONTEXT_FLAGS[i].name);
            has_any = true;
        }
    }
    fputs(has_any ? "\n" : " none\n", out);
}

static void print_registers(const char *key, regmask registers, FILE *out)
{
    fputs(key, out);
    FOR_EACH_BIT (number, registers)
        fprintf(out, " %u", number);
    fputc('\n', out);
}

static void print_sampling(const struct context_status *status, FILE *out)
{
    fprintf(out, "format %s\n", buffer_format_name(status->buffer.format));
    fprintf(out, "buffer %" PRIu64 "\n", status->buffer.size);
    fprintf(out, "samples %" PRIu64 "\n", status->samples);
    fprintf(out, "overflows %" PRIu64 "\n", status->fills);
    fprintf(out, "lost %" PRIu64 "\n", status->lost);
    fprintf(out, "resets %" PRIu64 "\n", status->resets);
    fprintf(out, "throttles %" PRIu64 "\n", status->throttles);
}

/* A thread's siblings are the other threads of its process, which a plain load does not count. */
static void print_process(struct node *node, const struct context_status *status, FILE *out)
{
    const bool follows = status->flags & PFMC_FL_FOLLOW;
    const bool has_thread = status->target >= 0 && !(status->flags & PFM_FL_SYSTEM_WIDE);
    struct thread_status thread;
    const bool lives = has_thread && status->state != CONTEXT_UNLOADED && !node->ended &&
                       proc_thread_status(status->target, &thread) == 0;

    if (lives)
        node->siblings = MAX(node->siblings, thread.threads - 1);
    if (node->program != 0 ? !node->ended : lives)
        node_note_command(node, node->program != 0 ? node->program : status->target);
    fprintf(out, "follows %s\n", yes_or_no(follows));
    fprintf(out, "siblings %u\n", has_thread && !follows ? node->siblings : 0);
    pthread_mutex_lock(&node->lock);
    fprintf(out, "command %s\n", node->command[0] != '\0' ? node->command : "-");
    pthread_mutex_unlock(&node->lock);
}

int report_status(const struct handle *handle, FILE *out)
{
    static const char *const STATES[] = {"unloaded", "loaded", "masked"};
    struct context_status status;
    const int result = node_last_status(handle->node, &status);

    if (result < 0)
        return result;
    fprintf(out, "state %s\n", STATES[status.state]);
    fprintf(out, "started %s\n", yes_or_no(status.started));
    print_target(&status, out);
    fprintf(out, "exited %s\n", yes_or_no(status.target_ended));
    fprintf(out, "mode %s\n", status.flags & PFMC_FL_RELAXED ? "relaxed" : "default");
    print_flags(status.flags, out);
    fprintf(out, "set %u\n", status.active_set);
    fprintf(out, "selected %u\n", handle->node->selected_set);
    print_registers("pmcs", status.available_pmcs, out);
    print_registers("pmds", status.available_pmds, out);
    print_sampling(&status, out);
    print_process(handle->node, &status, out);
    return 0;
}

int report_error(const struct handle *handle, FILE *out)
{
    struct node *node = handle->node;

    pthread_mutex_lock(&node->lock);
    if (node->error != NULL)
        fputs(node->error, out);
    pthread_mutex_unlock(&node->lock);
    return 0;
}

static int print_register_rows(const struct handle *handle, enum call_op op, const char *columns,
                               void (*print_columns)(const struct register_row *, FILE *),
                               FILE *out)
{
    struct answer answer;
    const int result = node_fetch(handle->node, op, &answer);

    fprintf(out, "# set reg %s event\n", columns);
    FOR_EACH_ROW (struct register_row, row, answer) {
        char storage[4 * sizeof(row->event) + 1];
        struct text event = TEXT_IN(storage);

        text_add(&event, "%.*s", (int)sizeof(row->event), row->event);
        fprintf(out, "%u %u ", row->set, row->number);
        print_columns(row, out);
        fprintf(out, " %s\n", event.length > 0 ? storage : "-");
    }
    free(answer.data);
    return result;
}

static void print_hex_value(const struct register_row *row, FILE *out)
{
    fprintf(out, "0x%" PRIx64, row->value);
}

static void print_value(const struct register_row *row, FILE *out)
{
    fprintf(out, "%" PRIu64, row->value);
}

/* A PMD that overflows is reloaded each time, so its total stands in for its value. */
static void print_estimate(const struct register_row *row, FILE *out)
{
    fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " ",
            pmd_overflows(row) ? row->total : row->value, row->time_enabled, row->time_running);
    if (row->time_running == 0)
        fputs("never-ran", out);
    else
        fprintf(out, "%.0Lf", (long double)row->total * row->time_enabled / row->time_running);
}

int report_pmcs(const struct handle *handle, FILE *out)
{
    return print_register_rows(handle, CALL_LIST_PMCS, "value", print_hex_value, out);
}

int report_pmds(const struct handle *handle, FILE *out)
{
    return print_register_rows(handle, CALL_LIST_PMDS, "value", print_value, out);
}

int report_counts(const struct handle *handle, FILE *out)
{
    struct context_status status;
    int result = print_register_rows(handle, CALL_LIST_PMDS, "value enabled running scaled",
                                     print_estimate, out);

    if (result == 0)
        result = node_last_status(handle->node, &status);
    if (result == 0 && status.fills > 0 && !(status.flags & (PFM_FL_NOTIFY_BLOCK | PFMC_FL_FOLLOW)))
        fprintf(out, "# gap: overflows %" PRIu64 "; nothing is counted while the buffer is full\n",
                status.fills);
    return result;
}

static const char *switching_of(const struct set_row *row)
{
    if (row->flags & PFM_SETFL_TIME_SWITCH)
        return "time";
    return row->flags & PFM_SETFL_OVFL_SWITCH ? "overflow" : "none";
}

int report_sets(const struct handle *handle, FILE *out)
{
    struct answer answer;
    const int result = node_fetch(handle->node, CALL_LIST_SETS, &answer);

    fputs("# set runs duration switch timeout\n", out);
    FOR_EACH_ROW (struct set_row, row, answer)
        fprintf(out, "%u %" PRIu64 " %" PRIu64 " %s %" PRIu64 "\n", row->id, row->runs,
                row->duration, switching_of(row), row->timeout);
    free(answer.data);
    return result;
}

static int print_entries(struct answer buffer, FILE *out)
{
    const pfm_dfl_smpl_hdr_t *header = buffer.data;

    if (buffer.size < sizeof(*header) ||
        (header->hdr_entry_extra != 0 && header->hdr_entry_extra != MEM_ENTRY_EXTRA))
        return set_error(EPROTO, "the buffer has no header that pfmfs knows");

    pfmc_iter_t entries = pfmc_iter_drained(header, header + 1, buffer.size - sizeof(*header));
    char line[LINE_SIZE];
    fputs(line_heading(header->hdr_entry_extra != 0), out);
    while (line_of_next_entry(&entries, line))
        fputs(line, out);
    return entries.left == 0 ? 0 : set_error(EPROTO, "the buffer's last entry is damaged");
}

int report_samples(const struct handle *handle, FILE *out)
{
    struct context_status status;
    struct answer buffer;
    int result = node_status(handle->node, &status);

    if (result < 0 || status.buffer.format == BUFFER_NONE)
        return result;
    result = node_fetch(handle->node, CALL_COPY_BUFFER, &buffer);
    if (result == 0)
        result = print_entries(buffer, out);
    free(buffer.data);
    return result;
}
