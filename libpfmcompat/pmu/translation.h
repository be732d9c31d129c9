/* Decides what is counted for an event: the user's choice, an equivalent, or nothing. */
#pragma once

#include "pmu/outcome.h"
#include "pmu/selection.h"

/* Loads the settings and the tables, and resolves every meaning on this host. 0, or a refusal. */
int translation_prepare(void);

/* `name` is the selection's, and must last as long as the translation is used. */
void translate_selection(const struct selection *selection, const char *name,
                         struct translation *translation);

/* The rest is safe in a signal handler. */

/* For any value of a model's event select, or CODE_REFERENCE_CYCLES. */
void translate_code(const struct model *model, uint64_t value, struct translation *translation);

/* The name of such a value, such as "L2_CACHE_MISS:DATA" or "event 0x12ab". */
void name_code(const struct model *model, uint64_t value, struct text *text);
