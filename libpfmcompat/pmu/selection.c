/* Finds events and unit masks in a table, and converts a selection to and from its code. */
#include "pmu/tables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool is_named(const char *name, const char *text, size_t length)
{
    return text_ncasecmp(name, text, length) == 0 && name[length] == '\0';
}

const struct event *table_find(const struct table *table, const char *name, size_t length)
{
    for (unsigned i = 0; i < table->count; i++)
        if (is_named(table->events[i].name, name, length))
            return &table->events[i];
    return NULL;
}

/* The value of the unit masks in an old model's code. */
static uint64_t masks_in(uint64_t code)
{
    return (code & SELECT_RESPONSE) != 0 ? code >> SELECT_RESPONSE_SHIFT
                                         : (code & SELECT_MASKS) >> SELECT_MASKS_SHIFT;
}

unsigned event_mask_value(const struct event *event, unsigned mask)
{
    const uint64_t code = event->masks[mask].code;

    return (unsigned)(model_of_event(event) != NULL ? masks_in(code) : code);
}

static bool read_number(const char *text, size_t length, unsigned long *number)
{
    char *end = NULL;

    *number = strtoul(text, &end, 0);
    return length > 0 && isdigit((unsigned char)*text) && end == text + length;
}

static int find_named_mask(const struct event *event, const char *text, size_t length)
{
    for (unsigned i = 0; i < event->mask_count; i++)
        if (is_named(event->masks[i].name, text, length))
            return (int)i;
    return -1;
}

/* A number never stands for a mask that brings a condition with it. */
static bool is_plain(const struct event *event, unsigned mask)
{
    return model_of_event(event) == NULL ||
           (event->masks[mask].code & ~(SELECT_MASKS | SELECT_RESPONSE)) == 0;
}

int event_find_mask(const struct event *event, const char *name_or_value, size_t length)
{
    const int named = find_named_mask(event, name_or_value, length);
    unsigned long value = 0;

    if (named >= 0 || !read_number(name_or_value, length, &value))
        return named;
    for (unsigned i = 0; i < event->mask_count; i++)
        if (is_plain(event, i) && event_mask_value(event, i) == value)
            return (int)i;
    return -1;
}

static bool add_mask(struct selection *selection, unsigned mask)
{
    for (unsigned i = 0; i < selection->mask_count; i++)
        if (selection->masks[i] == mask)
            return true;
    if (selection->mask_count == MAX_SELECTED_MASKS)
        return false;
    selection->masks[selection->mask_count++] = mask;
    return true;
}

/* Adds masks that make up a value between them. */
static bool add_value(struct selection *selection, unsigned long value)
{
    unsigned long covered = 0;

    for (unsigned i = 0; i < selection->event->mask_count; i++) {
        const unsigned long part = event_mask_value(selection->event, i);

        if (is_plain(selection->event, i) && (part & ~value) == 0 && (part & ~covered) != 0 &&
            add_mask(selection, i))
            covered |= part;
    }
    return value != 0 && covered == value;
}

bool table_select(const struct table *table, const char *name, struct selection *selection)
{
    size_t length = strcspn(name, ":");

    *selection = (struct selection){.event = table_find(table, name, length)};
    while (selection->event != NULL && name[length] == ':') {
        name += length + 1;
        length = strcspn(name, ":");

        const int mask = event_find_mask(selection->event, name, length);
        unsigned long value = 0;
        if (mask >= 0 ? !add_mask(selection, (unsigned)mask)
                      : !read_number(name, length, &value) || !add_value(selection, value))
            return false;
    }
    return selection->event != NULL;
}

void selection_name(const struct selection *selection, struct text *text)
{
    text_add(text, "%s", selection->event->name);
    for (unsigned i = 0; i < selection->mask_count; i++)
        text_add(text, ":%s", selection->event->masks[selection->masks[i]].name);
}

uint64_t selection_code(const struct selection *selection)
{
    const struct event *event = selection->event;
    const struct model *model = event->table->model;
    uint64_t code = event->code;

    for (unsigned i = 0; i < selection->mask_count; i++)
        code |= event->masks[selection->masks[i]].code;
    for (const struct default_mask *each = model->default_masks; each->name != NULL; each++) {
        const int mask = find_named_mask(event, each->name, strlen(each->name));

        if ((code & each->field) == 0 && mask >= 0)
            code |= event->masks[mask].code;
    }
    /* Core 2 lists its third fixed counter's event as a mask of the core cycles too. */
    const bool is_reference = code == (CODE_CORE_CYCLES | CODE_REFERENCE_CYCLES);
    return model->has_fixed_counters && is_reference ? CODE_REFERENCE_CYCLES : code;
}

static bool has_code_whole(const struct event *event, uint64_t code, struct selection *selection)
{
    *selection = (struct selection){.event = event};
    if (event->mask_count == 0)
        return event->code == code;

    selection->mask_count = 1;
    for (; selection->masks[0] < event->mask_count; selection->masks[0]++)
        if (selection_code(selection) == code)
            return true;
    return false;
}

static bool has_code_in_parts(const struct event *event, uint64_t code, struct selection *selection)
{
    *selection = (struct selection){.event = event};
    return add_value(selection, masks_in(code)) && selection_code(selection) == code;
}

static bool search(const struct table *table, uint64_t code, struct selection *selection,
                   bool (*has_code)(const struct event *, uint64_t, struct selection *))
{
    for (unsigned i = 0; i < table->count; i++)
        if (((table->events[i].code ^ code) & (SELECT_EVENT | SELECT_EVENT_HIGH)) == 0 &&
            has_code(&table->events[i], code, selection))
            return true;
    return false;
}

bool selection_of_code(const struct table *table, uint64_t code, struct selection *selection)
{
    return search(table, code, selection, has_code_whole) ||
           search(table, code & (SELECT_CODE | SELECT_CONDITION), selection, has_code_whole) ||
           search(table, code & SELECT_CODE, selection, has_code_whole) ||
           search(table, code & SELECT_CODE, selection, has_code_in_parts);
}
