/*
 * The value of one event select, tokens included: made from an event, checked, and turned into
 * what the host counts. A fixed counter is handled as if it had an event select of its own.
 */
#pragma once

#include "pmu/outcome.h"
#include "pmu/selection.h"

#define SELECT_MODES (SELECT_USER | SELECT_KERNEL)

/* The event's code in this model, or else a token; no privilege or enable bit. 0, or a refusal. */
int select_of(const struct model *model, const struct selection *selection, uint64_t *select);

/* The rest is safe in a signal handler. */

/* The select that fixed counter `n` stands for, under a value of the fixed control register. */
uint64_t select_of_fixed(unsigned n, uint64_t control);

/* That counter's part of the control register, if it can count `select`; else 0. */
uint64_t fixed_control_of(unsigned n, uint64_t select);

bool select_is_on(uint64_t select);

/* Sets the modes of the translation's event too. */
void select_translate(const struct model *model, uint64_t select, struct translation *translation);

/* Refuses an event that cannot be counted here. */
int select_check(const struct model *model, uint64_t select);

/* Gives the notices that are due for an event that will be counted. */
void select_give_notices(const struct model *model, uint64_t select);

/* Tells once what clocks count, after `reason`, which is "" or ends a clause. */
void notice_clock(const char *reason);

void select_name(const struct model *model, uint64_t select, struct text *text);

/* Adds how the translation differs from what was asked, or why it is refused. */
void translation_add_notes(const struct translation *translation, struct text *text);
