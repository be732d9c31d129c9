/* Tables of events with their unit masks, and selections of an event with some of its masks. */
#pragma once

#include "pmu/model.h"
#include "support/text.h"

#define MAX_SELECTED_MASKS 48
#define MAX_NAME_LENGTH    4096

/* In an old model's table, a code is the bits that the event or mask sets in an event select. */
struct event_mask {
    const char *name;
    const char *description;
    uint64_t code;
    bool is_precise;
    bool is_later; /* libpfm 3 lacked the name, so lists for old programs leave it out */
};

struct event {
    const char *name;
    const char *description;
    uint64_t code;
    bool is_precise; /* PEBS could sample the event */
    bool is_later;
    const struct event_mask *masks;
    unsigned mask_count;
    const struct table *table; /* NULL for one of perf's names */
};

struct table {
    const char *name;          /* libpfm4's */
    const struct model *model; /* NULL for the host's table */
    const struct event *events;
    unsigned count;
};

struct selection {
    const struct event *event;
    unsigned mask_count;
    unsigned masks[MAX_SELECTED_MASKS]; /* positions in the event's masks */
};

enum perf_name_kind {
    PERF_NAME_SOFTWARE,
    PERF_NAME_IN_KERNEL, /* a software event that never happens in user mode */
    PERF_NAME_CLOCK,
    PERF_NAME_HARDWARE,
    PERF_NAME_CACHE,
    PERF_NAME_MEMORY,
};

struct perf_name {
    struct event event; /* the code is the config */
    const char *alias;  /* or NULL */
    enum perf_name_kind kind;
};

/* write_tables.c generates the models' tables at build time, in the order of MODELS. */
extern const struct table MODEL_TABLES[MODEL_COUNT];

static inline const struct table *table_of_model(const struct model *model)
{
    return &MODEL_TABLES[model_index(model)];
}

/* The model that an event belongs to, or NULL for an event of the host. */
static inline const struct model *model_of_event(const struct event *event)
{
    return event->table != NULL ? event->table->model : NULL;
}

/* host_table.c: the table is empty if libpfm4 does not know the core, or there is no PMU. */
const struct table *table_of_host(unsigned core_type);

/* perf_names.c: the events that perf names on every machine. */
extern const struct perf_name PERF_NAMES[];
extern const size_t PERF_NAME_COUNT;
const struct perf_name *perf_name_find(const char *name, size_t length);

/* selection.c: each search takes `length` bytes in any case, and gives NULL or -1 for no match. */
bool is_named(const char *name, const char *text, size_t length);
const struct event *table_find(const struct table *table, const char *name, size_t length);
int event_find_mask(const struct event *event, const char *name_or_value, size_t length);

/* The mask's value as the vendor's manual gives it. */
unsigned event_mask_value(const struct event *event, unsigned mask);

/* Selects "EVENT" or "EVENT:A:B:0x3". After a bad mask the selection still has the event. */
bool table_select(const struct table *table, const char *name, struct selection *selection);

/* The rest is safe in a signal handler. */

void selection_name(const struct selection *selection, struct text *text);

/* The select bits of an old model's event, with libpfm 3's default masks. */
uint64_t selection_code(const struct selection *selection);

/* Finds the event and masks that have a code, ignoring a condition that no mask accounts for. */
bool selection_of_code(const struct table *table, uint64_t code, struct selection *selection);
