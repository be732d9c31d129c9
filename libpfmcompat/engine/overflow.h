/* What an overflow does: record, reset, switch, mask and notify. */
#pragma once

#include "contract/contract.h"

/* The running set's registers hold their values as of this sample of `pmd`. */
void overflow_take_sample(struct context *context, struct set *set, unsigned pmd,
                          const struct sample *sample);

/*
 * Counts the overflows that the values show and that no sample stands for. Unless `is_final`, a
 * sample of the latest may still be on its way.
 */
void overflow_count_lost(struct context *context, struct set *set, bool is_final);

/* Ends a masking: long resets, and the switch or the next notification that waited for it. */
void overflow_unmask(struct context *context);
