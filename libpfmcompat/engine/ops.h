/* The engine's operations, and the calls between its files. All run under the lock. */
#pragma once

#include "contract/contract.h"
#include "driver/driver.h"
#include "engine/engine.h"
#include "notify/notify.h"

typedef int64_t operation(struct context *context, const struct caller *caller, struct call *call);

/* ops_regs.c */
operation op_write_pmcs, op_write_pmds, op_read_pmds;

/* ops_sets.c */
operation op_create_sets, op_delete_sets, op_getinfo_sets;

/* ops_load.c */
operation op_load, op_start, op_stop, op_unload, op_set_flags;
int ops_set_flags(struct context *context, uint32_t flags);

/* ops_buffer.c */
operation op_restart, op_reset, op_drain, op_drain_sideband, op_set_buffer;
operation op_map_buffer, op_locate_buffer, op_copy_buffer;

/* ops_query.c */
operation op_status, op_list_pmcs, op_list_pmds, op_list_sets, op_find_pmc;

/* rights.c: refuses a caller who could not open events with the rights that the engine has. */
int rights_check(const struct caller *caller, const struct call *call);

/* Also refuses a target that the caller's user namespace could not reach. */
int rights_check_target(const struct caller *caller, pid_t tid);

/* watch.c: what the service thread watches for a context. */

enum watch_source {
    WATCH_SOCKET,
    WATCH_PFMFS,
    WATCH_TARGET,
    WATCH_SOURCES
};

static inline uint64_t watch_key(const struct context *context, enum watch_source source)
{
    return context->id * WATCH_SOURCES + source;
}

/* Has the service thread serve the context from now on. `user_fd` is -1 if the caller has none. */
int watch_begin(struct context *context, int user_fd);
void watch_end(struct context *context);

/* Tells other processes the service thread's id, by which they see whether the engine is alive. */
void watch_mark(struct context *context);

void watch_offer_to_pfmfs(struct context *context, int user_fd);
void watch_send_last_values(struct context *context);
void watch_drop_pfmfs(struct context *context);

/* teardown.c */

/* Collects the samples, and notices the target's exit if `may_have_ended`. */
void teardown_follow_target(struct context *context, bool may_have_ended);

/* Syncs the driver, and unloads a context whose target has ended once its backlog is done. */
int teardown_leave(struct context *context);

void teardown_end(struct context *context);

/* Ends the context if its last descriptor has been closed, and says whether it did. */
bool teardown_collect(struct context *context);

/* Ends closed contexts that still hold the target, its counters or its breakpoints. */
void teardown_collect_neighbours(const struct context *context, const struct target *target);

/* service.c */
void service_prepare(void);

/* fork.c */
void fork_prepare(void);
