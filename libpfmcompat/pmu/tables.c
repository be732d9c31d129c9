#include "pmu/tables.h"

#include "pmu/host.h"
#include "pmu/known_cpus.h"
#include "pmu/libpfm4.h"
#include "pmu/generic_events.h"
#include "proto/regmask.h"
#include "support/log.h"
#include "support/sys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* libpfm4 leaves its own table of these empty unless the CPU is Intel's. Core 2 has them all. */
static const char *const ARCHITECTURAL_NAMES[] = {
    "UNHALTED_CORE_CYCLES",        "INSTRUCTIONS_RETIRED",    "UNHALTED_REFERENCE_CYCLES",
    "LAST_LEVEL_CACHE_REFERENCES", "LAST_LEVEL_CACHE_MISSES", "BRANCH_INSTRUCTIONS_RETIRED",
    "MISPREDICTED_BRANCH_RETIRED"};

static struct table old_tables[MODEL_COUNT];
static struct table host_tables[PMU_MAX_CORE_TYPES];
static struct event architectural_events[COUNT_OF(ARCHITECTURAL_NAMES)];

bool is_named(const char *name, const char *text, size_t length)
{
    return strncasecmp(name, text, length) == 0 && name[length] == '\0';
}

static struct event *find(const struct table *table, const char *name, size_t length)
{
    for (unsigned i = 0; i < table->count; i++)
        if (is_named(table->events[i].name, name, length))
            return &table->events[i];
    return NULL;
}

const struct event *table_find(const struct table *table, const char *name, size_t length)
{
    return find(table, name, length);
}

static void make_select_bits(struct event *event, const struct model *model)
{
    const bool is_off_core =
        model->id == MODEL_NEHALEM && (event->code & SELECT_EVENT) == NEHALEM_OFF_CORE;
    /* libpfm 3 left the any-thread bit to the program. */
    const uint64_t kept = is_off_core ? 0 : ~SELECT_ANY;

    if (!model->is_intel)
        event->code = (event->code & SELECT_EVENT) | (event->code << 24 & SELECT_EVENT_HIGH);
    for (unsigned i = 0; i < event->mask_count; i++)
        event->masks[i].code = event->masks[i].code << SELECT_MASKS_SHIFT & kept;
}

/* Gives a mask libpfm 3's code. libpfm4_read_table leaves room for one more. */
static void set_mask(enum model_id model, const char *event_name, struct event_mask mask)
{
    struct event *event = find(&old_tables[model], event_name, strlen(event_name));
    unsigned i = 0;

    if (event == NULL)
        return;
    while (i < event->mask_count && strcmp(event->masks[i].name, mask.name) != 0)
        i++;
    event->masks[i] = mask;
    event->mask_count += i == event->mask_count;
}

static void pick_architectural_events(void)
{
    struct table *table = &old_tables[MODEL_ARCHITECTURAL];

    table->name = table->model->table;
    table->events = architectural_events;
    table->count = 0;
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURAL_NAMES); i++) {
        const char *name = ARCHITECTURAL_NAMES[i];
        const struct event *event = find(&old_tables[MODEL_CORE], name, strlen(name));

        if (event == NULL)
            continue;
        table->events[table->count] = *event;
        table->events[table->count++].table = table;
    }
}

static bool add_old_event(struct table *table, const struct old_event *old)
{
    const size_t length = strcspn(old->name, ":");
    const char *description = GENERIC_EVENTS[old->generic].description;
    const bool has_mask = old->name[length] == ':';
    struct event *event = find(table, old->name, length);

    if (event == NULL) {
        event = &table->events[table->count++];
        *event = (struct event){
            .name = strndup(old->name, length),
            .description = has_mask ? "See its unit masks" : description,
            .code = has_mask ? old->code & ~SELECT_MASKS : old->code,
            .masks = calloc(OLD_EVENT_COUNT, sizeof(struct event_mask)),
            .table = table,
        };
    }
    if (event->name == NULL || event->masks == NULL)
        return false;
    if (has_mask)
        event->masks[event->mask_count++] = (struct event_mask){old->name + length + 1, description,
                                                                old->code & SELECT_MASKS, false};
    return true;
}

static void empty_made_table(struct table *table)
{
    while (table->count > 0) {
        free((void *)table->events[--table->count].name);
        free(table->events[table->count].masks);
    }
    free(table->events);
    table->events = NULL;
}

/* A libpfm4 for Arm has no x86 tables. There a model has the events that have a meaning. */
static int make_from_meanings(struct table *table)
{
    table->name = table->model->table;
    table->events = calloc(OLD_EVENT_COUNT, sizeof(struct event));
    if (table->events == NULL)
        return -ENOMEM;
    for (const struct old_event *old = OLD_EVENTS; old < OLD_EVENTS + OLD_EVENT_COUNT; old++) {
        const bool has_one_mask_at_most = strchr(old->name, ':') == strrchr(old->name, ':');

        if (has_bit(old->models, table->model->id) && has_one_mask_at_most &&
            !add_old_event(table, old)) {
            empty_made_table(table);
            return -ENOMEM;
        }
    }
    return 0;
}

static int load_old_table(struct table *table)
{
    if (table->count > 0)
        return 0;

    const int result = libpfm4_read_table(table->model->table, table);
    if (result == -ENOENT)
        return make_from_meanings(table);
    for (unsigned i = 0; i < table->count; i++)
        make_select_bits(&table->events[i], table->model);
    return result;
}

static int load_old_tables(void)
{
    for (size_t id = 0; id < MODEL_COUNT; id++) {
        old_tables[id].model = &MODELS[id];
        if (id != MODEL_ARCHITECTURAL && load_old_table(&old_tables[id]) < 0)
            return log_error(ENOMEM, "no memory for the event tables");
    }
    set_mask(MODEL_CORE, "CPU_CLK_UNHALTED",
             (struct event_mask){"REF", "Cycles at the nominal frequency", MASK_REFERENCE, false});
    set_mask(MODEL_NEHALEM, "BR_INST_RETIRED",
             (struct event_mask){"ALL_BRANCHES", "Retired branches of every kind", 0x400, true});
    pick_architectural_events();
    return 0;
}

/* libpfm4 asks the processor itself, and its answer serves for a CPU that we have no table for. */
static const char *host_table_name(unsigned core_type)
{
    const char *name = table_name_of_core(core_type);

    if (name != NULL)
        return name;
    return host()->core_types == 1 && kernel == &linux_kernel ? libpfm4_detected() : NULL;
}

/* After a failure the tables that are whole are kept. */
static int load_host_table(unsigned core_type)
{
    const char *name = host_table_name(core_type);
    struct table *table = &host_tables[core_type];

    return name == NULL || table->count > 0 ? 0 : libpfm4_read_table(name, table);
}

int tables_load(void)
{
    for (unsigned type = 0; host()->has_pmu && type < host()->core_types; type++)
        if (load_host_table(type) == -ENOMEM)
            return log_error(ENOMEM, "no memory for the event tables");
    return load_old_tables();
}

const struct table *table_of_model(const struct model *model)
{
    return &old_tables[model->id];
}

const struct table *table_of_host(unsigned core_type)
{
    return &host_tables[core_type];
}

bool host_is_model(const struct model *model)
{
    const char *name = table_name_of_core(0);

    return name != NULL && strcmp(name, model->table) == 0;
}
