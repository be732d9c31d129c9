/* The library's own frontend: calls by the current thread. Safe in a signal handler. */
#pragma once

#include "calls/frontend.h"

struct frontend library_frontend(void);

/* A result as the public calls give it: -1 with errno, or with errno as it was before the call. */
int64_t library_return(int64_t result, int saved_errno);

/* An engine call on this process's `fd`, wherever its engine is. `call` holds our own memory. */
int64_t library_call(int fd, struct call *call);

/* As frontend_buffer_to_map. Costs one fstat for a file that is no context. */
int library_buffer_to_map(int fd, uint64_t length, int protection);

/*
 * The hooks call these around anything that closes or replaces descriptors `first` to `last`, so
 * that calls can find a context without fstat. The first returns what the second takes.
 */
context_id library_before_close(unsigned first, unsigned last);
void library_after_close(unsigned first, unsigned last, context_id closed);

/*
 * Exported for the preloaded stub: syscall(PERFMON_SYSCALL_BASE + number, ...) in interface
 * `version`, 2 or 3. Returns as syscall() does.
 */
long pfmc_private_syscall(int version, unsigned number, const uint64_t args[FRONTEND_ARGUMENTS]);
