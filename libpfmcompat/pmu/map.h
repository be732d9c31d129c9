/* PFMCOMPAT_MAP: the stand-ins that the user chose. */
#pragma once

#include "pmu/model.h"
#include "pmu/outcome.h"

/* For translation_prepare, after the tables. 0, or a refusal. */
int map_load(void);

/* Each gives NULL if the map says nothing. Safe in a signal handler. */
const struct translation *map_for_code(const struct model *model, uint64_t code);
const struct translation *map_for_host_event(const char *name);
const struct translation *map_for_the_rest(void);
