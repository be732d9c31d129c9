/*
 * Keeps a context's registers and its perf events in step. Whoever changes a context says only
 * what should be (state, started, active set, registers), between context_enter and context_leave.
 */
#pragma once

#include "contract/contract.h"

/* Withdraws the snapshot, and takes in what the thread has done through it. */
void context_enter(struct context *context);

/*
 * Makes the perf events, the held target, the service thread's timer and the snapshot follow.
 * If the context should count and cannot, its counters are spoiled and the cause is returned.
 */
int context_leave(struct context *context);

/* Acts on the samples that the kernel has taken. Makes no system call for an empty ring. */
void counting_take_samples(struct context *context);

/* Also reads the counters. */
void counting_update(struct context *context);

/* Brings the running set to rest, up to date, so that its events and periods can be changed. */
void counting_pause(struct context *context);

/* Also turns off events that a stop had left on. */
void counting_turn_off(struct context *context);

/* Starts the active set now, for a caller that undoes its change on failure. */
int counting_resume(struct context *context);
