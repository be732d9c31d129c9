/* This host's events by name. Nothing here is safe in a signal handler. */
#pragma once

#include "pmu/outcome.h"

#define NO_PMU_NOTE                                                                                \
    "this machine has no hardware PMU, as is usual in a virtual machine; name a stand-in in "      \
    "PFMCOMPAT_MAP, such as '*=task-clock' (pfmrun --clock)"

/*
 * Takes one of perf's names, mem:ADDRESS[/LENGTH][:ACCESS], rCODE, one of libpfm4's names for this
 * CPU or one that sysfs lists. In libpfm4's, "A+B" joins masks that it will not combine itself.
 * The verdict is native, approximate or refused. False if the name means nothing here.
 */
bool host_event_resolve(const char *name, struct translation *translation);

/* Takes one of perf's names or one that sysfs lists. False unless every core can count it. */
bool host_equivalent_resolve(const char *name, struct translation *translation);

/* Resolves an event select's bits, which mean something to this CPU. Safe in a handler. */
void host_event_raw(const char *name, uint64_t config, struct translation *translation);
