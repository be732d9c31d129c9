/* Events with their unit masks, as libpfm4 lists them. A table never changes once it is read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct model;

/* In an old model's table, a code is the bits that it sets in an event select. */
struct event_mask {
    const char *name;
    const char *description;
    uint64_t code;
    bool is_precise;
};

struct event {
    const char *name;
    const char *description;
    uint64_t code;
    bool is_precise; /* PEBS could sample it */
    struct event_mask *masks;
    unsigned mask_count;
    const struct table *table; /* NULL for one of perf's names */
};

struct table {
    const char *name;          /* libpfm4's */
    const struct model *model; /* NULL for the host's */
    struct event *events;
    unsigned count;
};
