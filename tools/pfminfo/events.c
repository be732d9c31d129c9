#include "events.h"

#include "complain.h"

#include "common/json.h"
#include "pmu/explain.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct listing {
    const char *pattern;
    bool json;
    unsigned rows;
};

static void print_member(const char *key, const char *text)
{
    printf(", \"%s\": ", key);
    json_print_string(stdout, text[0] != '\0' ? text : NULL);
}

/* The PMC value is a string, since a token has more bits than a JSON number keeps. */
static void print_json(const struct explanation *event)
{
    char value[24] = "";

    if (event->pmc_value != 0)
        snprintf(value, sizeof(value), "0x%" PRIx64, event->pmc_value);
    fputs("{\"name\": ", stdout);
    json_print_string(stdout, event->name);
    print_member("source", event->source);
    print_member("description", event->description);
    print_member("pmc_value", value);
    print_member("verdict", verdict_name(event->verdict));
    print_member("counted", event->counted);
    print_member("note", event->note);
    putchar('}');
}

static bool matches(const char *pattern, const char *name)
{
    if (pattern == NULL)
        return true;
    if (strpbrk(pattern, "*?[") != NULL)
        return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    return strcasestr(name, pattern) != NULL;
}

static void print_row(const struct explanation *event, void *data)
{
    static const char ROW[] = "%-56s %-13s %-11s %s\n";
    struct listing *listing = data;

    if (!matches(listing->pattern, event->name))
        return;
    if (listing->json) {
        fputs(listing->rows == 0 ? "\n  " : ",\n  ", stdout);
        print_json(event);
    } else {
        if (listing->rows == 0)
            printf(ROW, "EVENT", "FROM", "VERDICT", "COUNTED AS");
        printf(ROW, event->name, event->source, verdict_name(event->verdict),
               event->counted[0] != '\0' ? event->counted : "-");
    }
    listing->rows++;
}

int list_events(const char *pattern, bool json)
{
    struct listing listing = {.pattern = pattern, .json = json};

    if (json)
        putchar('[');
    explain_each(EXPLAIN_MODEL | EXPLAIN_GENERIC | EXPLAIN_NATIVE, print_row, &listing);
    if (json)
        puts(listing.rows == 0 ? "]" : "\n]");
    if (listing.rows > 0)
        return EXIT_SUCCESS;
    complain("no event matches '%.*s'; another model's may: try --pmu", 200, pattern);
    return EXIT_FAILURE;
}

static void print_field(const char *label, const char *text)
{
    if (text[0] != '\0')
        printf("  %-11s %s\n", label, text);
}

static void print_explanation(const struct explanation *event)
{
    puts(event->name);
    print_field("from", event->source);
    print_field("meaning", event->description);
    if (event->pmc_value != 0)
        printf("  %-11s 0x%" PRIx64 "\n", "PMC value", event->pmc_value);
    print_field("verdict", verdict_name(event->verdict));
    print_field("counted as", event->counted);
    print_field(event->verdict == VERDICT_REFUSED ? "reason" : "note", event->note);
}

int explain(const char *name_or_value, bool json)
{
    struct explanation event;

    if (explain_event(name_or_value, &event) < 0)
        return complain("%s", log_last_error());
    if (json) {
        print_json(&event);
        putchar('\n');
    } else {
        print_explanation(&event);
    }
    return event.verdict == VERDICT_REFUSED ? EXIT_FAILURE : EXIT_SUCCESS;
}
