/* What events become on this host, in words. Call pmu_prepare first. */
#pragma once

#include "support/log.h"

#include <stdint.h>

enum verdict {
    VERDICT_EXACT,       /* the host's event has the same meaning */
    VERDICT_APPROXIMATE, /* the host's event differs as `note` says */
    VERDICT_NATIVE,      /* a host event, or the host is the old CPU itself */
    VERDICT_MAPPED,      /* PFMCOMPAT_MAP chose the host's event */
    VERDICT_REFUSED,     /* `note` says why, and the remedy */
};

struct explanation {
    char name[256];          /* EVENT or EVENT:MASK:MASK, in the event API's form */
    const char *source;      /* the event's model, or "host" */
    const char *description; /* never NULL */
    uint64_t pmc_value;      /* for user mode; 0 if the event has no code in the current model */
    enum verdict verdict;
    char counted[256]; /* the host event; empty if refused */
    char note[EXPLANATION_SIZE];
};

/* Returns "exact", "approximate", "native", "mapped" or "refused". */
const char *verdict_name(enum verdict verdict);

/*
 * Takes an event name, or an event select's value in hex with 0x. An event that is refused here is
 * explained with success; only text that names nothing fails, with EINVAL.
 */
int explain_event(const char *name_or_value, struct explanation *explanation);

#define EXPLAIN_MODEL   0x1 /* the current model's events: a row per mask and known combination */
#define EXPLAIN_GENERIC 0x2 /* perf's names: page-faults, instructions, mem-loads, ... */
#define EXPLAIN_NATIVE  0x4 /* libpfm4's events for this CPU, a row per mask */

/* Visits the events of each group named in `groups`, refused ones too. 0, or a refusal. */
int explain_each(unsigned groups, void (*visit)(const struct explanation *, void *), void *data);
