/*
 * Event indices. The model's events come first, then the host's that can be counted: those two
 * are listed. Any other event gets the next index when a name first leads to it.
 */
#pragma once

#include "pmu/selection.h"

#include <perfmon/pfmlib.h>

/* The rest needs an initialised library. */
void indices_prepare(void);

unsigned listed_event_count(void);

/* NULL if no event has the index. */
const struct event *event_at(unsigned index);

/* PFMLIB_SUCCESS, or PFMLIB_ERR_FULL once the indices are used up. */
int index_of(const struct event *event, unsigned *index);

/* Checks a program's event: PFMLIB_SUCCESS, PFMLIB_ERR_INVAL or PFMLIB_ERR_UMASK. */
int selection_of_event(const pfmlib_event_t *event, struct selection *selection);
