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

static void add_number(json_object *object, const char *key, double number)
{
    json_object_object_add(object, key, json_decimal(number, "%.6g"));
}

static void add_summary(json_object *row, const char *key, struct summary summary)
{
    json_object *object = json_object_new_object();

    add_number(object, "median", summary.median);
    add_number(object, "spread", summary.spread);
    json_object_object_add(row, key, object);
}

static json_object *json_of_result(const struct result *result)
{
    const struct bench_row *row = result->row;
    json_object *object = json_object_new_object();

    json_object_object_add(object, "verdict", json_text(verdict_names[result->verdict]));
    json_object_object_add(object, "name", json_text(row->name));
    json_object_object_add(object, "work", json_text(row->work));
    json_object_object_add(object, "peer_name", json_text(row->peer_name));
    json_object_object_add(object, "unit", json_text(row->unit));
    if (!row->no_target) {
        add_number(object, "factor", row->factor);
        add_number(object, "allowance", row->allowance);
    }
    if (!has_figures(result)) {
        json_object_object_add(object, "reason", json_text(result->reason));
        return object;
    }
    add_number(object, "rounds", result->rounds);
    add_summary(object, "ours", result->ours);
    if (row->peer != NULL) {
        add_summary(object, "peer", result->peer);
        add_summary(object, "ratio", result->ratio);
    }
    return object;
}

void print_json(FILE *out, const struct result *results, size_t count)
{
    json_object *report = json_object_new_object();
    json_object *rows = json_object_new_array();
    struct utsname system;

    uname(&system);
    add_number(report, "cpus", (double)sysconf(_SC_NPROCESSORS_ONLN));
    json_object_object_add(report, "machine", json_text(system.machine));
    json_object_object_add(report, "kernel", json_text(system.release));
    json_object_object_add(report, "rows", rows);
    for (size_t i = 0; i < count; i++)
        json_object_array_add(rows, json_of_result(&results[i]));
    json_print(out, report);
}
