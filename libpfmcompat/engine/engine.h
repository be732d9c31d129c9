/*
 * The engine as its frontends see it. It holds every rule of the contract that concerns a context.
 * It is told who calls, and follows no pointer of a caller's: the frontend copies or checks each
 * one.
 *
 * Results are negative errnos on failure, explained in log_last_error(). Everything but
 * engine_create, engine_available and CALL_ENCODE_EVENT is safe in a signal handler and from any
 * thread, by the rules of lock.h.
 */
#pragma once

#include "proto/call.h"

#include <perfmon/pfmcompat.h>

/* Names a context within this process. Never 0, and never used twice. */
typedef uint64_t context_id;

struct creation {
    uint32_t flags;
    struct buffer_request buffer;
};

/*
 * Returns the program's end of the new context: a descriptor of this process that the frontend
 * gives away. The context ends when the last copy of it is closed.
 */
int engine_create(const struct caller *caller, const struct creation *creation, context_id *id);

/* The registers that any context may use, as masks. */
int engine_available(regmask *pmcs, regmask *pmds);

/* Checks a format's name, and the size of its argument, before a frontend copies that in. */
int engine_check_format(const char *name, uint64_t arg_size, enum buffer_format *format);

/* The context whose descriptor has this inode, or 0. Takes no lock while there is no context. */
context_id engine_find(uint64_t socket_inode);

/* Whether the context has not ended. Takes no lock. */
bool engine_has(context_id id);

/* 0, or a size where the call has one. */
int64_t engine_call(context_id id, const struct caller *caller, struct call *call);

/* A copy of the context's descriptor was closed: if it was the last, end the context now. */
void engine_collect(context_id id);

/* In a child that was made without the fork handlers: does what they would have done. */
void engine_catch_up_with_fork(void);

enum wait_report {
    WAIT_REPORT_ENDED,
    WAIT_REPORT_SIGSTOP,
    WAIT_REPORT_OTHER_STOP,
    WAIT_REPORT_CONTINUED,
};

/*
 * A wait call has reported on `pid`: bring the contexts that watch it up to date. True if the
 * report is only of our own blocking or releasing, and must be hidden from the program.
 */
bool engine_after_wait(pid_t pid, enum wait_report report);

/* A thread waits to exec: send what its overflows so far call for. False if it has no context. */
bool engine_before_exec(pid_t tid);

/* Has `prepare` called, under the lock, before each message and its signal. Set it first of all. */
void engine_call_before_messages(void (*prepare)(void));

/* For the emulated sysfs tree. */
struct engine_usage {
    uint32_t thread_contexts; /* loaded */
    uint32_t cpu_contexts;
    uint64_t buffer_bytes;
};

struct engine_usage engine_usage(void);
