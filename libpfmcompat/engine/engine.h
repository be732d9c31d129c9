/*
 * The engine as its frontends see it. The engine is told who calls, and follows no pointer of a
 * caller's: the frontend copies each argument.
 *
 * Results are negative errnos on failure, explained in log_last_error(). Everything but
 * engine_create, engine_available and CALL_ENCODE_EVENT is safe in a signal handler and from any
 * thread, by the rules of support/lock.h.
 */
#pragma once

#include "proto/call.h"
#include "support/text.h"

#include <signal.h>

struct creation {
    uint32_t flags;
    struct buffer_request buffer;
};

/*
 * Returns the new context's user fd: a descriptor of this process that the frontend gives away.
 * The context ends when the last copy of that descriptor is closed.
 */
int engine_create(const struct caller *caller, const struct creation *creation, context_id *id);

/* The registers that any context may use. */
int engine_available(regmask *pmcs, regmask *pmds);

/* Adds a space and a description of the value, if the model has that PMC. */
void engine_describe_pmc(unsigned pmc, uint64_t value, struct text *text);

/* Checks a format's name, and the size of its argument, before a frontend copies the argument. */
int engine_check_format(const char *name, uint64_t arg_size, enum buffer_format *format);

/* Completes a request from its format's argument, whose size engine_check_format has returned. */
void engine_read_format(const void *argument, bool is_32_bit, struct buffer_request *request);

/* The context whose user fd has this inode, or 0. Takes no lock while there is no context. */
context_id engine_find(uint64_t socket_inode);

/* The context that is loaded on this thread, or else on this CPU, or 0. */
context_id engine_find_loaded(pid_t tid, int cpu);

/* Whether the context has not ended. Takes no lock. */
bool engine_has(context_id id);

/* Whether this thread's handler is serving an overflow of the context. */
bool engine_is_in_handler_of(context_id id);

/*
 * Returns 0, or a size where the call has one. On perfmon2 a thread's overflow handler had always
 * run before its next call. So engine_try_call may return -ERESTART, with no effect: let the
 * caller's signal in, and call again. engine_call does that for a caller in this process, and gives
 * another the kernel's own -ERESTARTNOINTR.
 */
int64_t engine_try_call(context_id id, const struct caller *caller, struct call *call);
int64_t engine_call(context_id id, const struct caller *caller, struct call *call);

#define ERESTARTNOINTR 513

/* As engine_call, on the descriptor of a context that another process's engine has. */
int64_t engine_forward(int fd, const struct caller *caller, struct call *call);

/* The context's user fd raises signals, so the engine's end must not hang up at exec. */
void engine_keep_across_exec(context_id id);

/* Whether there is any context, and any with no service thread to see its last close. No lock. */
bool engine_has_contexts(void);
bool engine_has_unwatched(void);

/* A copy of the user fd was closed: if that was the last, end the context now. 0 means any. */
void engine_collect(context_id id);

/* From now on no counter's page is mapped, so that a program's own rdpmc faults. */
void engine_forbid_user_reads(void);

/* Has `prepare` called, under the lock, before each message and its signal. Set it first of all. */
void engine_call_before_messages(void (*prepare)(void));

/* For the emulated sysfs tree. */
struct engine_usage {
    uint32_t thread_contexts; /* loaded */
    uint32_t cpu_contexts;
    uint64_t buffer_bytes;
};

struct engine_usage engine_usage(void);

/* The rest is for what the program does besides its perfmon calls. */

/* Ends the service thread until the resume. Returns false, and does nothing, if there is none. */
bool engine_suspend_service(void);
void engine_resume_service(void);

/* Another process may be about to get a user fd, and the service thread must answer its calls. */
void engine_expect_other_processes(void);

/* A spawned program must not inherit an engine's end, which would hide the creator's exit. */
void engine_note_spawn(bool begins);

/* In a child that was made without the fork handlers: does what they would have done. */
void engine_catch_up_with_fork(void);

/*
 * A wait call has reported on `pid`: bring the contexts that watch it up to date. True if the child
 * is the engine's own, and the report must be hidden from the program.
 */
bool engine_after_wait(pid_t pid);

/*
 * A thread is about to exec or exit: reads its counters, and sends what its overflows so far call
 * for. False if it has no context.
 */
bool engine_catch_up_with_thread(pid_t tid);

/* The program is about to attach to a thread, which a block must not hold meanwhile. */
void engine_before_ptrace(pid_t tid);

/* The program is about to read or change who gets some descriptor's signal, or which signal. */
void engine_before_signal_setup(void);

/* The calling thread may have asked for an overflow signal, or have given that signal a handler. */
void engine_review_signals(void);

/* Raises the calling thread's late signals while their handler is still there. */
void engine_before_handler_removal(void);

/* The calling thread is about to take blocked signals without a handler. */
void engine_before_signal_wait(void);

/* Whether engine_sigaction must stand in for sigaction, since the signal's handler is wrapped. */
bool engine_wraps_signal(int signal);
int engine_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
