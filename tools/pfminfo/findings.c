/* Collects the lines of the report, and prints them as text or JSON. */
#include "pfminfo.h"

#include <assert.h>
#include <string.h>

#define LINE_WIDTH   100
#define NAME_WIDTH   20
#define VALUE_COLUMN (NAME_WIDTH + 11)

static const char *const STATUS_NAMES[] = {"ok", "limited", "failed"};

struct finding *found(struct findings *findings, const char *name, const char *format, ...)
{
    assert(findings->count < MAX_FINDINGS);

    struct finding *finding = &findings->items[findings->count++];
    va_list arguments;

    *finding = (struct finding){.section = findings->section, .name = name};
    struct text value = TEXT_IN(finding->value);
    va_start(arguments, format);
    text_add_list(&value, format, arguments);
    va_end(arguments);
    return finding;
}

void found_wanting(struct finding *finding, enum status status, const char *remedy)
{
    finding->status = status;
    snprintf(finding->remedy, sizeof(finding->remedy), "%s", remedy);
}

bool findings_have_failure(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].status == STATUS_FAILED)
            return true;
    return false;
}

/* Breaks at spaces, but not inside quotes, which hold commands to be copied. */
static size_t line_length(const char *text, size_t width)
{
    size_t last_break = 0;
    bool quoted = false;
    size_t i = 0;

    for (; text[i] != '\0' && (i <= width || last_break == 0); i++) {
        if (text[i] == '\'' && (quoted || i == 0 || text[i - 1] == ' '))
            quoted = !quoted;
        else if (text[i] == ' ' && !quoted)
            last_break = i;
    }
    return text[i] == '\0' && (i <= width || last_break == 0) ? i : last_break;
}

static void print_remedy(const char *text)
{
    while (*text != '\0') {
        const size_t length = line_length(text, LINE_WIDTH - VALUE_COLUMN);

        printf("%*s%.*s\n", VALUE_COLUMN, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void findings_print(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (i == 0 || strcmp(finding->section, finding[-1].section) != 0)
            printf("%s%s\n", i == 0 ? "" : "\n", finding->section);
        printf("  %-*s %-7s %s\n", NAME_WIDTH, finding->name, STATUS_NAMES[finding->status],
               finding->value);
        print_remedy(finding->remedy);
    }
}

void json_add_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, json_text(text[0] != '\0' ? text : NULL));
}

void findings_print_json(const struct findings *findings)
{
    json_object *report = json_object_new_object();
    json_object *all = json_object_new_object();

    json_add_text(report, "version", PFMCOMPAT_VERSION);
    json_object_object_add(report, "ok", json_object_new_boolean(!findings_have_failure(findings)));
    json_object_object_add(report, "findings", all);
    for (const struct finding *at = findings->items; at < findings->items + findings->count; at++) {
        json_object *line = json_object_new_object();

        json_add_text(line, "section", at->section);
        json_add_text(line, "status", STATUS_NAMES[at->status]);
        json_add_text(line, "value", at->value);
        json_add_text(line, "remedy", at->remedy);
        json_object_object_add(all, at->name, line);
    }
    json_print(stdout, report);
}
