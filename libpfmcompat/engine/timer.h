/* What the service thread does by the clock. */
#pragma once

#include "contract/contract.h"

#define TICK_NS UINT64_C(1000000)

/* Decides when the running set's counters must next be read, if ever. */
void timer_plan_check(struct context *context);

/* Asks for a wake-up if the context needs one. */
void timer_follow(struct context *context);

void timer_expire(uint64_t now);

/* For a forked child. */
void timer_forget_all(void);
