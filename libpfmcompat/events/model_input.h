/* What a program passes to pfm_dispatch_events as `model_in`, which may be NULL. */
#pragma once

#include "pmu/model.h"

/* Refuses PEBS, IBS and branch records. Returns a PFMLIB_ code. */
int model_input_check(const struct model *model, const void *input);

/* The bits that it adds to the select of event `n`, which is below the number of counters. */
int model_input_settings(const struct model *model, const void *input, unsigned n, uint64_t *bits);
