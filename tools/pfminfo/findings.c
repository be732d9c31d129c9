#include "findings.h"

#include "common/json.h"

#include <assert.h>
#include <string.h>

#define LINE_WIDTH   100
#define NAME_WIDTH   20
#define VALUE_COLUMN (NAME_WIDTH + 11)

static const char *const STATUS_NAMES[] = {
    [STATUS_OK] = "ok",
    [STATUS_LIMITED] = "limited",
    [STATUS_FAILED] = "failed",
};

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

static void print_remedy(const char *text, FILE *out)
{
    while (*text != '\0') {
        const size_t length = line_length(text, LINE_WIDTH - VALUE_COLUMN);

        fprintf(out, "%*s%.*s\n", VALUE_COLUMN, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void findings_print(const struct findings *findings, FILE *out)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (i == 0 || strcmp(finding->section, finding[-1].section) != 0)
            fprintf(out, "%s%s\n", i == 0 ? "" : "\n", finding->section);
        fprintf(out, "  %-*s %-7s %s\n", NAME_WIDTH, finding->name, STATUS_NAMES[finding->status],
                finding->value);
        print_remedy(finding->remedy, out);
    }
}

void findings_print_json(const struct findings *findings, FILE *out)
{
    fprintf(out, "{\n  \"version\": \"%s\",\n  \"ok\": %s,\n  \"findings\": {", PFMCOMPAT_VERSION,
            findings_have_failure(findings) ? "false" : "true");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        fprintf(out, "%s\n    \"%s\": {\"section\": \"%s\", \"status\": \"%s\", \"value\": ",
                i == 0 ? "" : ",", finding->name, finding->section, STATUS_NAMES[finding->status]);
        json_print_string(out, finding->value);
        fputs(", \"remedy\": ", out);
        json_print_string(out, finding->status == STATUS_OK ? NULL : finding->remedy);
        fputc('}', out);
    }
    fputs("\n  }\n}\n", out);
}
