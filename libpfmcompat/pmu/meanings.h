/* What old events mean, and which events of today's CPUs mean the same. Data alone. */
#pragma once

#include "pmu/model.h"

#define MAX_EQUIVALENTS 7

/* Kinds of host. */
#define ON_AMD        0x01
#define ON_ZEN        0x02 /* family 17h and later */
#define ON_INTEL      0x04
#define ON_INTEL_CORE 0x08 /* the big cores from Haswell on */
#define ON_ARM        0x10
#define ON_OTHER      0x20
#define ON_ZEN_1_TO_4 0x40
#define ON_X86        (ON_AMD | ON_INTEL)
#define ON_ALL        (ON_X86 | ON_ARM | ON_OTHER)

struct equivalent {
    unsigned hosts;
    const char *event; /* a host event's name */
    const char *note;  /* how it differs from the meaning; NULL if it does not */
};

struct meaning {
    const char *description;
    /* The first that this host can count serves. They end with a NULL event. */
    struct equivalent equivalents[MAX_EQUIVALENTS + 1];
};

struct old_event {
    unsigned models;  /* bit n: model n has it */
    unsigned meaning; /* an index into MEANINGS */
    const char *name;
    uint64_t code;    /* its bits in an event select */
    const char *note; /* how the meaning differs from it; NULL if it does not */
};

extern const struct meaning MEANINGS[];
extern const size_t MEANING_COUNT;
extern const struct old_event OLD_EVENTS[];
extern const size_t OLD_EVENT_COUNT;
