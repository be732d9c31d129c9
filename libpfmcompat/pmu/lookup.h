/* Finds an event by name: in a model, then in the other old models, then among the host's. */
#pragma once

#include "pmu/selection.h"

enum lookup_result {
    LOOKUP_FOUND,
    LOOKUP_NO_EVENT,
    LOOKUP_BAD_MASK, /* one is missing, empty or unknown; the selection has the event alone */
    LOOKUP_RESOURCE_ERROR, /* resource_error_check has its errno */
};

/*
 * Takes "EVENT:MASK:MASK" in any case, with blanks around it; "host::" before it passes over the
 * old models. Call translation_prepare first. A failure sets log_last_error.
 */
enum lookup_result lookup(const struct model *model, const char *name, struct selection *selection);

/* Copies a name without the blanks around it. Refuses one that is too long. */
int trim_name(const char *name, char bare[MAX_NAME_LENGTH + 1]);
