/*
 * Makes perf events, timers and a blocked target follow a context. Whoever changes a context says
 * only what should be (state, started, active set, registers), between driver_enter and
 * driver_sync.
 */
#pragma once

#include "contract/contract.h"

/* sync.c */

int driver_create(struct context *context);

/* Returns false if a fast-path reader may still be using the context's slot. */
bool driver_destroy(struct context *context);

/* If the context should count and cannot, its counts become invalid and the cause is returned. */
int driver_sync(struct context *context);

/* Opens the events of every set on `context->target`, so that none fails in mid-run. */
int driver_load(struct context *context, struct set *first);

/* Stops counting, and releases a blocked target. A thread's own events stay open for next time. */
void driver_unload(struct context *context);

/* Closes every perf event. */
void driver_release(struct context *context);

/* Closes events that have run on through a stop, which is cheaper than turning them off first. */
void driver_close_if_stopped(struct context *context);

/* Starts the active set now, for a caller that undoes its change on failure. */
int driver_start(struct context *context);

/* Turns the events off, with all their counts taken. driver_sync turns them on again. */
void driver_turn_off(struct context *context);

/* Reads the counters of a target that is about to exit or to run another program. */
void driver_update_before_exit(struct context *context);

/* A set's events must be closed before they change, and can then be tried at once. */
void driver_close_set(struct context *context, struct set *set);
int driver_open_set(struct context *context, struct set *set);

/* Gives all sets the same events, if they can count at once. */
void driver_share_events(struct context *context);

/* Brings the context up to date for a restart. */
void driver_before_unmask(struct context *context);

/* Enters, collects and syncs, in the wrapper of the program's signal handler. */
void driver_serve_in_handler(struct context *context, uint64_t repeated_ip);

/* Does what the timer was set for. Returns whether the target's exit must be looked for. */
bool driver_expire(struct context *context, uint64_t now);

/* From now on no counter's page is mapped, so that a program's own rdpmc faults. */
void driver_forbid_user_reads(void);

/* collect.c */

/* Acts on the samples that the kernel has taken. An empty ring costs no system call. */
void driver_collect(struct context *context);

/* Refuses the counts if the target's events have ended at a setuid exec, and not at its exit. */
void driver_check_target_end(struct context *context);

/* Also reads the counters. */
void driver_update(struct context *context);

/* Reads the counters only if the ring has dropped samples, so that hdr_lost is up to date. */
void driver_count_lost(struct context *context);

/* target.c */

/* Has the service thread, which the caller has acquired, watch the target under this key. */
void driver_serve_as(struct context *context, uint64_t key);
bool driver_is_served(const struct context *context);

/* A pidfd tells of the exit by being readable, as a ring tells of its records. */
bool driver_watches_pidfd(const struct context *context);

/* This uses up a wake-up from the ring, so collect after it. */
bool driver_target_has_ended(const struct context *context);

/* sideband.c: moves out the whole records that fit, and returns their size. */
int64_t driver_drain_sideband(struct context *context, void *to, size_t size);

/* ring_budget.c */

/* Whether the ring is large enough to go on serving a buffer of this size. */
bool driver_ring_suits(const struct context *context, const struct buffer_request *request);

/* deadline.c */

/* Calls `serve` for each context whose time has come. */
void driver_find_due(void (*serve)(struct context *context, uint64_t now));

void driver_wake_at_next_tick(struct context *context);

/* Holds back the message that is due until the target has run for a moment, or until a call. */
void driver_delay_message(struct context *context);

/* Makes quiet contexts due: all of them, or those whose ring has a record again. */
void driver_wake_quiet(bool all);
void driver_forget_deadlines(void);
void driver_forget_tracers(void);

/* enter.c */

/* A call or a wait shows that the program has got past a message's delay, and past its attach. */
void driver_note_call(struct context *context);

/* Takes in what the thread has done through the fast path, which is closed until driver_sync. */
void driver_enter(struct context *context);

/* snapshot.c: a forked child calls this for each context that it has inherited. */
void driver_forget_snapshot(struct context *context);

/* block.c */

/* Whether the target has been killed while perfmon2, too, would have had it blocked. */
bool driver_block_was_fatal(const struct context *context);

/* Lets go of the target, to which the program is about to attach. */
void driver_yield_block(struct context *context);

/* Whether a child that a wait call has reported on was a tracer of block.c. Needs no lock. */
bool driver_claim_tracer(pid_t pid);

/* memory.c: the sampling buffer's memory. */

/* Creates, replaces or removes the buffer, keeping unread entries. On failure nothing changes. */
int driver_replace_buffer(struct context *context, const struct buffer_request *request);

/* A read-only mapping in this process, which lasts as long as the context. */
int driver_locate_buffer(struct context *context, const void **address);

/* The address for a long message, or NULL. */
const void *driver_buffer_for_message(struct context *context);

/* A new descriptor of the buffer's memfd, if a program may map `length` bytes of it. */
int driver_open_buffer(const struct context *context, uint64_t length);

/* Has the kernel copy the first entries, so that a bad destination raises no signal. */
int driver_copy_entries(const struct buffer *buffer, void *to, size_t size);

/* The size of the buffer's memory, in whole pages. */
size_t driver_buffer_bytes(const struct buffer *buffer);

int driver_refuse_no_buffer(void);
