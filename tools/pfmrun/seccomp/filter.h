/* Which system calls come to pfmrun. Everything else goes to the kernel unseen. */
#pragma once

#include "calls/frontend.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/*
 * Takes a socket and the address of its number. Returns 0 if the frontend can reach into the
 * caller, and else a positive errno, unlike a filter that keeps the call from us.
 */
#define PROBE_CALL (PERFMON_SYSCALL_BASE + 15)

enum trap {
    TRAP_PERFMON,
    TRAP_MMAP,
    TRAP_EXEC,
    TRAP_OPEN,   /* path, flags */
    TRAP_ACCESS, /* path, mode */
    TRAP_STAT,   /* path, result */
    TRAP_STATX,  /* path, flags, mask, result */
};

struct trapped_call {
    enum trap trap;
    unsigned path_argument; /* the arguments named above begin here */
};

/* Builds the filter, before the processes part. 0 or a negative errno. */
int filter_build(struct sock_fprog *filter, bool is_for_static_pie);

/* Puts this thread and its descendants under the filter. The listener, or a negative errno. */
int filter_load(const struct sock_fprog *filter);

struct trapped_call filter_classify(const struct seccomp_data *call);
