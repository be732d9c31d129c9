/* Loading counters from their reset values. */
#pragma once

#include "contract/contract.h"

enum reset_kind {
    RESET_SHORT,
    RESET_LONG,
};

/* Gives a counter a new value, as a write or a reset does. */
void resets_load(struct set *set, unsigned pmd, uint64_t value);

/* Each of `pmds` takes its own reset value. */
void resets_apply(struct set *set, regmask pmds, enum reset_kind kind);

/*
 * The short reset of a counter that has overflowed, and that the kernel goes on sampling. Returns
 * how many further overflows have passed meanwhile.
 */
uint64_t resets_roll_over(struct set *set, unsigned pmd);

/* Loads the values that waited for a new period. The set's events must be off. */
void resets_retune(struct set *set);

/* Every counter with a long reset value starts from it. */
void resets_restart_periods(struct context *context);
