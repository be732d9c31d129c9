#include "common/json.h"
#include "frame.h"

#include <sys/utsname.h>
#include <unistd.h>

#define CELL_SIZE    48
#define TABLE_FORMAT "%-24s %-12s %16s %16s %12s  %-14s %s\n"

static const char *const verdict_names[] = {
    [VERDICT_FAILED] = "failed", [VERDICT_SKIPPED] = "skipped",   [VERDICT_MET] = "met",
    [VERDICT_MISSED] = "missed", [VERDICT_REPORTED] = "reported",
};

static bool has_figures(const struct result *result)
{
    return result->verdict != VERDICT_FAILED && result->verdict != VERDICT_SKIPPED;
}

static void format_summary(char cell[CELL_SIZE], struct summary summary)
{
    const int decimals = summary.median < 10 ? 2 : summary.median < 100 ? 1 : 0;
    snprintf(cell, CELL_SIZE, "%.*f (%.*f)", decimals, summary.median, decimals, summary.spread);
}

static void format_target(char cell[CELL_SIZE], const struct bench_row *row)
{
    if (row->no_target)
        snprintf(cell, CELL_SIZE, "-");
    else if (row->peer == NULL)
        snprintf(cell, CELL_SIZE, "<= %g", row->allowance);
    else if (row->allowance == 0)
        snprintf(cell, CELL_SIZE, "<= %gx%s", row->factor, row->within_noise ? " + noise" : "");
    else
        snprintf(cell, CELL_SIZE, "<= %gx %+g", row->factor, row->allowance);
}

void print_table_head(void)
{
    printf("Medians, with the interquartile range in brackets. Lower is better.\n\n");
    printf(TABLE_FORMAT, "row", "unit", "ours", "peer", "ratio", "target", "verdict");
}

void print_table_row(const struct result *result)
{
    const struct bench_row *row = result->row;
    char ours[CELL_SIZE];
    char peer[CELL_SIZE] = "-";
    char ratio[CELL_SIZE] = "-";
    char target[CELL_SIZE];

    if (!has_figures(result)) {
        printf("%-24s %s: %s\n", row->name, verdict_names[result->verdict], result->reason);
        return;
    }
    format_summary(ours, result->ours);
    if (row->peer != NULL) {
        format_summary(peer, result->peer);
        format_summary(ratio, result->ratio);
    }
    format_target(target, row);
    printf(TABLE_FORMAT, row->name, row->unit, ours, peer, ratio, target,
           verdict_names[result->verdict]);
}

static void print_json_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ", \"%s\": ", key);
    json_print_string(out, text);
}

static void print_json_summary(FILE *out, const char *key, struct summary summary)
{
    fprintf(out, ", \"%s\": {\"median\": ", key);
    json_print_number(out, summary.median);
    fputs(", \"spread\": ", out);
    json_print_number(out, summary.spread);
    fputc('}', out);
}

static void print_json_row(FILE *out, const struct result *result)
{
    const struct bench_row *row = result->row;

    fprintf(out, "{\"verdict\": \"%s\"", verdict_names[result->verdict]);
    print_json_text(out, "name", row->name);
    print_json_text(out, "work", row->work);
    print_json_text(out, "peer_name", row->peer_name);
    print_json_text(out, "unit", row->unit);
    if (!row->no_target)
        fprintf(out, ", \"factor\": %g, \"allowance\": %g", row->factor, row->allowance);
    if (has_figures(result)) {
        fprintf(out, ", \"rounds\": %u", result->rounds);
        print_json_summary(out, "ours", result->ours);
        if (row->peer != NULL) {
            print_json_summary(out, "peer", result->peer);
            print_json_summary(out, "ratio", result->ratio);
        }
    } else {
        print_json_text(out, "reason", result->reason);
    }
    fputc('}', out);
}

void print_json(FILE *out, const struct result *results, size_t count)
{
    struct utsname system;
    uname(&system);

    fprintf(out, "{\"cpus\": %ld", sysconf(_SC_NPROCESSORS_ONLN));
    print_json_text(out, "machine", system.machine);
    print_json_text(out, "kernel", system.release);
    fputs(", \"rows\": [", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? "\n  " : ",\n  ", out);
        print_json_row(out, &results[i]);
    }
    fputs("\n]}\n", out);
}
