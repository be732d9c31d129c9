/* Runs at build time, and prints the old models' tables of events as C, from libpfm4's. */
#include "pmu/libpfm4.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EVENTS 512
#define MAX_MASKS  128

/* The table of the model that is being printed. */
static struct event events[MAX_EVENTS];
static struct event_mask masks[MAX_EVENTS][MAX_MASKS];
static char names[MAX_EVENTS][128];
static unsigned count;

/* Returns the event's position, and adds the event unless its name, up to any colon, is there. */
static unsigned add_event(struct event event)
{
    snprintf(names[count], sizeof(names[0]), "%.*s", (int)strcspn(event.name, ":"), event.name);
    event.name = names[count];
    for (unsigned i = 0; i < count; i++)
        if (strcmp(events[i].name, event.name) == 0)
            return i;
    events[count] = event;
    events[count].mask_count = 0;
    return count++;
}

/* Replaces the event's mask of the same name, or adds the mask. */
static void set_mask(unsigned event, struct event_mask mask)
{
    unsigned i = 0;

    while (i < events[event].mask_count && strcmp(masks[event][i].name, mask.name) != 0)
        i++;
    masks[event][i] = mask;
    events[event].mask_count += i == events[event].mask_count;
}

static bool is_later(const struct model *model, const char *event, const char *mask)
{
    char word[256];

    snprintf(word, sizeof(word), " %s%s%s ", event, mask != NULL ? ":" : "",
             mask != NULL ? mask : "");
    return model->later_names != NULL && strstr(model->later_names, word) != NULL;
}

/* Turns libpfm4's codes into select bits. */
static void add_from_libpfm4(const struct model *model, const struct table *table)
{
    for (const struct event *event = table->events; event < table->events + table->count; event++) {
        const unsigned at = add_event(*event);
        const bool is_off_core = model_off_core_pmc(model, event->code) != 0;

        if (model_is_amd(model))
            events[at].code =
                (event->code & SELECT_EVENT) | (event->code << 24 & SELECT_EVENT_HIGH);
        events[at].is_later = is_later(model, event->name, NULL);
        for (unsigned i = 0; i < event->mask_count; i++) {
            struct event_mask mask = event->masks[i];

            mask.code = is_off_core ? mask.code << SELECT_RESPONSE_SHIFT & SELECT_RESPONSE
                                    : mask.code << SELECT_MASKS_SHIFT &
                                          (model->keeps_any_thread ? UINT64_MAX : ~SELECT_ANY);
            mask.is_later =
                is_later(model, event->name, mask.name) || is_later(model, "", mask.name);
            set_mask(at, mask);
        }
    }
    for (const struct mask_fix *fix = model->mask_fixes; fix != NULL && fix->event != NULL; fix++) {
        const unsigned at =
            add_event((struct event){.name = fix->event, .description = fix->description});

        if (fix->name == NULL)
            events[at].code = fix->code;
        else
            set_mask(at, (struct event_mask){fix->name, fix->description, fix->code,
                                             fix->is_precise, false});
    }
}

/* Serves where libpfm4 has no table, as on Arm: the model then has its translated events alone. */
static void add_translated(const struct old_event *old)
{
    const char *description = GENERIC_EVENTS[old->generic].description;
    const char *mask = strchr(old->name, ':');

    if (mask == NULL)
        add_event((struct event){.name = old->name, .description = description, .code = old->code});
    else if (mask == strrchr(old->name, ':'))
        set_mask(
            add_event((struct event){.name = old->name,
                                     .description = "See its unit masks",
                                     .code = old->code & ~SELECT_MASKS}),
            (struct event_mask){mask + 1, description, old->code & SELECT_MASKS, false, false});
}

/* Prints the four members that an event and a mask begin with. */
static void print_start(const char *name, const char *description, uint64_t code, bool is_precise)
{
    printf("{\"%s\", \"", name);
    for (const char *at = description; at != NULL && *at != '\0'; at++)
        printf(*at < ' ' || strchr("\"\\?", *at) != NULL ? "\\%03o" : "%c", (unsigned char)*at);
    printf("\", 0x%" PRIx64 ", %d", code, is_precise);
}

static void print_table(size_t index)
{
    printf("{NULL, &%s_model, (const struct event[]){\n", MODELS[index]->name);
    for (unsigned i = 0; i < count; i++) {
        print_start(events[i].name, events[i].description, events[i].code, events[i].is_precise);
        printf(", %d, (const struct event_mask[]){\n", events[i].is_later);
        for (const struct event_mask *at = masks[i]; at < masks[i] + events[i].mask_count; at++) {
            print_start(at->name, at->description, at->code, at->is_precise);
            printf(", %d},\n", at->is_later);
        }
        printf("{0}}, %u, &MODEL_TABLES[%zu]},\n", events[i].mask_count, index);
    }
    printf("}, %u},\n", count);
}

int main(void)
{
    unsetenv("LIBPFM_FORCE_PMU"); /* it would hide the other tables */
    puts("#include \"pmu/tables.h\"\nconst struct table MODEL_TABLES[MODEL_COUNT] = {");
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        const struct model *model = MODELS[i];
        struct table table = {0};

        count = 0;
        if (model->table != NULL && libpfm4_read_table(model->table, &table) == 0)
            add_from_libpfm4(model, &table);
        for (const struct old_event *old = model->events; table.count == 0 && old->name; old++)
            add_translated(old);
        print_table(i);
    }
    puts("};");
    return fflush(stdout) != 0;
}
