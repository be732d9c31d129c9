/* The commands that list events and explain one. */
#include "pfminfo.h"

#include "common/message.h"
#include "pmu/explain.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct listing {
    const char *pattern;
    json_object *array; /* NULL for a table */
    bool with_refused;
    unsigned rows;
    unsigned left_out;
};

/* The PMC value is a string, since a token has more bits than a JSON number keeps. */
static json_object *as_json(const struct explanation *event)
{
    json_object *object = json_object_new_object();
    char value[24] = "";

    if (event->pmc_value != 0)
        snprintf(value, sizeof(value), "0x%" PRIx64, event->pmc_value);
    json_add_text(object, "name", event->name);
    json_add_text(object, "source", event->source);
    json_add_text(object, "description", event->description);
    json_add_text(object, "pmc_value", value);
    json_add_text(object, "verdict", verdict_name(event->verdict));
    json_add_text(object, "counted", event->counted);
    json_add_text(object, "note", event->note);
    return object;
}

bool name_matches(const char *pattern, const char *name)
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

    if (!name_matches(listing->pattern, event->name))
        return;
    if (event->verdict == VERDICT_REFUSED && !listing->with_refused) {
        listing->left_out++;
        return;
    }
    if (listing->rows++ == 0 && listing->array == NULL)
        printf(ROW, "EVENT", "FROM", "VERDICT", "COUNTED AS");
    if (listing->array != NULL)
        json_object_array_add(listing->array, as_json(event));
    else
        printf(ROW, event->name, event->source, verdict_name(event->verdict),
               event->counted[0] != '\0' ? event->counted : "-");
}

int list_events(const char *pattern, bool with_refused, bool json)
{
    struct listing listing = {pattern, json ? json_object_new_array() : NULL, with_refused, 0, 0};

    if (explain_each(EXPLAIN_MODEL | EXPLAIN_GENERIC | EXPLAIN_NATIVE, print_row, &listing) < 0)
        fail(EXIT_BAD_INPUT, "%s", log_last_error());
    if (json)
        json_print(stdout, listing.array);
    if (listing.rows == 0 && listing.left_out > 0)
        warning("none of the %u matching events can be counted here; --all lists them, and explain "
                "says why",
                listing.left_out);
    else if (listing.rows == 0)
        warning("no event matches '%.200s'; another model's may: try --pmu", pattern);
    return listing.rows > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_field(const char *label, const char *text)
{
    if (text[0] != '\0')
        printf("  %-11s %s\n", label, text);
}

int explain(const char *name_or_value, bool json)
{
    struct explanation event;

    if (explain_event(name_or_value, &event) < 0)
        fail(EXIT_BAD_INPUT, "%s", log_last_error());
    if (json) {
        json_print(stdout, as_json(&event));
    } else {
        puts(event.name);
        print_field("from", event.source);
        print_field("meaning", event.description);
        if (event.pmc_value != 0)
            printf("  %-11s 0x%" PRIx64 "\n", "PMC value", event.pmc_value);
        print_field("verdict", verdict_name(event.verdict));
        print_field("counted as", event.counted);
        print_field(event.verdict == VERDICT_REFUSED ? "reason" : "note", event.note);
    }
    return event.verdict == VERDICT_REFUSED ? EXIT_FAILURE : EXIT_SUCCESS;
}
