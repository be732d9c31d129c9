/* Prints a profile as a table, as CSV or as JSON. */
#include "common/json.h"
#include "pfmreport.h"
#include "proto/memory_levels.h"

#include <json_tokener.h>

#define FULL_BAR "####################"

static const struct {
    const char *name;
    const char *title;
} lists[] = {
    [LIST_FUNCTION] = {"function", "Functions"}, [LIST_PROCESS] = {"process", "Processes"},
    [LIST_ADDRESS] = {"address", "Addresses"},   [LIST_DATA] = {"data", "Data addresses"},
    [LIST_LEVEL] = {"level", "Memory levels"},
};

/* The fields of a row as text. A field that does not apply is empty or NULL. */
struct fields {
    double percent;
    char process[16];
    char address[24];
    char offset[24];
    char latency[24];
    char level[32];
    const char *symbol;
    const char *object;
};

static struct fields fields_of(const struct section *section, size_t index)
{
    const struct row *row = section->rows[index];
    struct fields fields = {
        .percent = 100.0 * (double)row->samples / (double)section->samples,
        .symbol = row->place.symbol,
        .object = row->place.object,
    };

    if (row->pid != 0)
        snprintf(fields.process, sizeof(fields.process), "%" PRIu32, row->pid);
    if (row->latency_samples != 0)
        snprintf(fields.latency, sizeof(fields.latency), "%.1f",
                 (double)row->latency_sum / (double)row->latency_samples);
    if (row->list == LIST_LEVEL) {
        snprintf(fields.level, sizeof(fields.level), "%s%s",
                 memory_level_name((uint8_t)row->key, "unknown"),
                 (row->key & LEVEL_MISSED) != 0 ? " miss" : "");
    } else if (row->list == LIST_ADDRESS || row->list == LIST_DATA) {
        snprintf(fields.address, sizeof(fields.address), "%#" PRIx64, row->key);
        if (fields.symbol != NULL)
            snprintf(fields.offset, sizeof(fields.offset), "%" PRIu64, row->place.offset);
    }
    return fields;
}

static void print_table_place(const struct row *row, const struct fields *fields)
{
    if (fields->symbol != NULL || row->list == LIST_FUNCTION) {
        fputs("  ", stdout);
        print_visibly(stdout, fields->symbol != NULL ? fields->symbol : "[no symbol]");
    }
    if (fields->offset[0] != '\0')
        printf("+0x%" PRIx64, row->place.offset);
    if (fields->object != NULL) {
        const char *slash = strrchr(fields->object, '/');
        fputs("  in ", stdout);
        print_visibly(stdout, slash != NULL ? slash + 1 : fields->object);
    }
}

static void print_table_row(const struct profile *profile, const struct section *section,
                            size_t index)
{
    const struct row *row = section->rows[index];
    const struct fields fields = fields_of(section, index);
    const int width = (int)strlen(FULL_BAR);
    const int filled = (int)((fields.percent * width + 50) / 100);

    printf("%7.1f%% %9" PRIu64 "  %-*.*s", fields.percent, row->samples, width, filled, FULL_BAR);
    if (row->list != LIST_FUNCTION)
        printf("  %s%s", fields.address, fields.level);
    if (row->list == LIST_PROCESS)
        print_visibly(stdout, row->command != NULL ? row->command : "[no name]");
    print_table_place(row, &fields);
    if (profile->has_several_processes && fields.process[0] != '\0')
        printf("  (pid %s)", fields.process);
    if (fields.latency[0] != '\0')
        printf("  (mean latency %s cycles)", fields.latency);
    putchar('\n');
}

/* The file is named only where it tells sections apart. */
static const char *file_of(const struct profile *profile, const struct counter *counter)
{
    return profile->file_count > 1 ? counter->file : NULL;
}

static void print_title(const struct profile *profile, const struct section *section)
{
    const struct counter *counter = section->rows[0]->counter;

    printf("\n%s, of %" PRIu64 " samples ", lists[section->rows[0]->list].title, section->samples);
    if (counter->event != NULL) {
        fputs("of ", stdout);
        print_visibly(stdout, counter->event);
        putchar(' ');
    }
    printf("on PMD %u in set %u", counter->pmd, counter->set);
    if (file_of(profile, counter) != NULL) {
        fputs(" of ", stdout);
        print_visibly(stdout, counter->file);
    }
    putchar('\n');
}

void print_table(const struct profile *profile, size_t top)
{
    printf("%" PRIu64 " samples, %" PRIu64 " lost\n", profile->samples, profile->lost);
    for (size_t i = 0; i < profile->note_count; i++)
        puts(profile->notes[i]);
    for (struct section section = {0}; profile_next_section(profile, &section);) {
        print_title(profile, &section);
        for (size_t i = 0; i < section.count && i < top; i++)
            print_table_row(profile, &section, i);
        if (section.count > top)
            printf("  and %zu more\n", section.count - top);
    }
}

/* Quotes the field, and keeps a spreadsheet from taking it for a formula. */
static void print_csv_field(const char *text)
{
    if (text == NULL)
        return;

    char *const copy = must_have(strdup(text));
    fputs(strspn(text + strspn(text, " "), "=+-@") > 0 ? "\"'" : "\"", stdout);
    for (char *rest = copy; rest != NULL; fputs(rest != NULL ? "\"\"" : "\"", stdout))
        print_visibly(stdout, strsep(&rest, "\""));
    free(copy);
}

void print_csv(const struct profile *profile, size_t top)
{
    if (profile->lost > 0)
        warning("%" PRIu64 " more samples were lost", profile->lost);
    for (size_t i = 0; i < profile->note_count; i++)
        warning("%s", profile->notes[i]);
    puts("set,pmd,view,samples,percent,pid,address,symbol,offset,object,level,latency,command,"
         "event,file");
    for (struct section section = {0}; profile_next_section(profile, &section);) {
        for (size_t i = 0; i < section.count && i < top; i++) {
            const struct row *row = section.rows[i];
            const struct fields fields = fields_of(&section, i);

            printf("%u,%u,%s,%" PRIu64 ",%.2f,%s,%s,", row->counter->set, row->counter->pmd,
                   lists[row->list].name, row->samples, fields.percent, fields.process,
                   fields.address);
            print_csv_field(fields.symbol);
            printf(",%s,", fields.offset);
            print_csv_field(fields.object);
            printf(",%s,%s,", fields.level, fields.latency);
            print_csv_field(row->command);
            putchar(',');
            print_csv_field(row->counter->event);
            putchar(',');
            print_csv_field(file_of(profile, row->counter));
            putchar('\n');
        }
    }
}

/* Leaves out a field that does not apply. */
static void add_field(json_object *object, const char *key, const char *text, bool is_number)
{
    if (text != NULL && *text != '\0')
        json_object_object_add(object, key, is_number ? json_tokener_parse(text) : json_text(text));
}

static json_object *json_of_row(const struct section *section, size_t index)
{
    const struct fields fields = fields_of(section, index);
    json_object *row = must_have(json_object_new_object());

    json_object_object_add(row, "samples", json_object_new_uint64(section->rows[index]->samples));
    json_object_object_add(row, "percent", json_decimal(fields.percent, "%.2f"));
    add_field(row, "pid", fields.process, true);
    add_field(row, "command", section->rows[index]->command, false);
    add_field(row, "address", fields.address, false);
    add_field(row, "symbol", fields.symbol, false);
    add_field(row, "offset", fields.offset, true);
    add_field(row, "object", fields.object, false);
    add_field(row, "level", fields.level, false);
    add_field(row, "latency", fields.latency, true);
    return row;
}

void print_json(const struct profile *profile, size_t top)
{
    json_object *report = must_have(json_object_new_object());
    json_object *sections = must_have(json_object_new_array());

    json_object_object_add(report, "samples", json_object_new_uint64(profile->samples));
    json_object_object_add(report, "lost", json_object_new_uint64(profile->lost));
    if (profile->fills > 0)
        json_object_object_add(report, "fills", json_object_new_uint64(profile->fills));
    if (profile->note_count > 0) {
        json_object *notes = must_have(json_object_new_array());
        json_object_object_add(report, "notes", notes);
        for (size_t i = 0; i < profile->note_count; i++)
            json_object_array_add(notes, json_text(profile->notes[i]));
    }
    json_object_object_add(report, "sections", sections);
    for (struct section section = {0}; profile_next_section(profile, &section);) {
        const struct counter *counter = section.rows[0]->counter;
        json_object *object = must_have(json_object_new_object());
        json_object *rows = must_have(json_object_new_array());

        json_object_object_add(object, "set", json_object_new_int(counter->set));
        json_object_object_add(object, "pmd", json_object_new_int(counter->pmd));
        add_field(object, "event", counter->event, false);
        add_field(object, "file", file_of(profile, counter), false);
        json_object_object_add(object, "view", json_text(lists[section.rows[0]->list].name));
        json_object_object_add(object, "samples", json_object_new_uint64(section.samples));
        json_object_object_add(object, "rows", rows);
        for (size_t i = 0; i < section.count && i < top; i++)
            json_object_array_add(rows, json_of_row(&section, i));
        json_object_array_add(sections, object);
    }
    json_print(stdout, report);
}
