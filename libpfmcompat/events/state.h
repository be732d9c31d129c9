/* What the calls of the event API share: the model and the options. */
#pragma once

#include "pmu/selection.h"

#include <perfmon/pfmlib.h>

/* NULL until pfm_initialize has succeeded. */
const struct model *events_model(void);

/* Where verbose output goes, or NULL if the program wants none. */
FILE *events_verbose_stream(void);

/* Begins a call, and returns from it unless the library is initialised and the condition holds. */
#define REQUIRE(arguments_are_valid)                                                               \
    do {                                                                                           \
        if (events_model() == NULL)                                                                \
            return PFMLIB_ERR_NOINIT;                                                              \
        if (!(arguments_are_valid))                                                                \
            return PFMLIB_ERR_INVAL;                                                               \
    } while (0)
