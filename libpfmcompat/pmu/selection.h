/* An event with some of its masks: its name, and its code in an old model. */
#pragma once

#include "pmu/model.h"
#include "pmu/table.h"
#include "support/text.h"

#define MAX_SELECTED_MASKS 48
#define MAX_NAME_LENGTH    4096

/* The bits of an event select that say what is counted, and those that say how. */
#define SELECT_CODE      (SELECT_EVENT | SELECT_MASKS | SELECT_EVENT_HIGH)
#define SELECT_CONDITION (SELECT_EDGE | SELECT_INVERT | SELECT_THRESHOLD)
#define SELECT_SCOPE     (SELECT_ANY | SELECT_GUEST | SELECT_HOST)

struct selection {
    const struct event *event;
    unsigned mask_count;
    unsigned masks[MAX_SELECTED_MASKS]; /* positions in the event's masks */
};

/* By its name in any case, or by its value. -1 if the event has none such. */
int event_find_mask(const struct event *event, const char *text, size_t length);

/* The mask's value as the vendor's manual gives it. */
unsigned event_mask_value(const struct event *event, unsigned mask);

/* Adds masks written as "A:B:0x3". False if one is empty or unknown, or if they are too many. */
bool selection_add_masks(struct selection *selection, const char *masks);

/* The rest is safe in a signal handler. */

void selection_name(const struct selection *selection, struct text *text);

/* For an old model's event: the bits of its event select, with libpfm 3's default masks. */
uint64_t selection_code(const struct selection *selection);

/*
 * The event and masks that have a code, leaving out any condition that no mask accounts for.
 * False if there are none.
 */
bool selection_of_code(const struct table *table, uint64_t code, struct selection *selection);
