/* What old events mean, and which events of today's CPUs mean the same. Data alone. */
#pragma once

#include "pmu/known_cpus.h"
#include "pmu/model.h"

#define MAX_EQUIVALENTS 6

/* In place of a code: the event is one of perf's generic ones, or sysfs lists it. */
#define BY_NAME 0

struct equivalent {
    unsigned hosts; /* kinds of core */
    const char *event;
    uint64_t code;    /* its bits in an event select, or BY_NAME */
    const char *note; /* how it differs from the meaning; NULL if it does not */
};

struct generic_event {
    const char *description;
    /* The first that a core can count serves on it. They end with a NULL event. */
    struct equivalent equivalents[MAX_EQUIVALENTS + 1];
};

struct old_event {
    unsigned models;  /* bit n: model n has it */
    unsigned generic; /* an index into GENERIC_EVENTS */
    const char *name;
    uint64_t code;    /* its bits in an event select */
    const char *note; /* how the meaning differs from it; NULL if it does not */
};

extern const struct generic_event GENERIC_EVENTS[];
extern const size_t GENERIC_EVENT_COUNT;
extern const struct old_event OLD_EVENTS[];
extern const size_t OLD_EVENT_COUNT;
