/* Tells the kernel when a set's next samples are due, and whom they should wake or signal. */
#pragma once

#include "contract/contract.h"

/* A user-only clock that overflowed in the kernel is sampled this long after it is noticed. */
#define CLOCK_RETRY_NS 100000

/* Makes the set's perf events and the ring match its registers. The set must not be running. */
int arming_open(struct context *context, struct set *set);

/* Sets periods and signals. The set's events must be open and off. */
int arming_arm(struct context *context, struct set *set);

/* Whether the kernel, sampling every `kernel_period`, can serve `period` for good. */
bool arming_period_serves(struct group *group, uint64_t kernel_period, uint64_t period);
