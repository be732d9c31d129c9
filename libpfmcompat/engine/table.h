/* Finds this process's contexts. It is global because perfmon2 names a context by an integer. */
#pragma once

#include "contract/contract.h"

/* A zeroed context with a new id. NULL, explained as ENOMEM, if there is no room. */
struct context *table_take(uint64_t inode);
void table_give(struct context *context);

/* These two take no lock. */
size_t table_count(void);
struct context *table_find_id(context_id id);

/* Loaded contexts. A list also holds those of other targets, whose keys collide. */
void table_add_loaded(struct context *context);
void table_remove_loaded(struct context *context);
struct list *table_on_target(pid_t tid, int cpu);
struct list *table_on_process(pid_t pid);

/* `visit` may destroy the context. */
void table_for_each(void (*visit)(struct context *context));

/* For a forked child. Follows no link. */
void table_forget_all(void);
