/*
 * Tells the program of overflows and of its target's end. A context's descriptor, the user fd, is
 * one end of a socket pair: a message is a packet, and the kernel raises the program's signal.
 */
#pragma once

#include "contract/contract.h"
#include "support/lock.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <signal.h>

/* The process, and the number there, under which the user fd was last seen. */
struct fd_owner {
    pid_t pid;
    int fd;
};

/* Whom the user fd's owner lets the signal reach. */
enum signal_route {
    ROUTE_ELSEWHERE, /* not the target */
    ROUTE_SHARED,    /* the target, or another thread or process */
    ROUTE_DIRECT,    /* only the target */
    ROUTE_UNKNOWN,   /* the target is a CPU, or what was true at the overflow cannot be seen */
};

struct notify_state {
    int socket;  /* the engine's end */
    int watcher; /* the engine's end of pfmfs's link, or -1 */
    pid_t creator;
    struct fd_owner fd_owner;
    int image; /* of a thread of another process that has loaded itself, or -1 */
    bool has_messages;
    uint64_t ended_at;  /* 0 unless the end message is due */
    bool outlives_exec; /* the engine's end does, as its hang-up would raise the signal */

    /* The signal by which a message interrupts the target, or 0. */
    int signal;
    int signal_fd; /* that the signal's si_fd gives */
    bool signal_is_sure;
    enum signal_route route;
    pid_t taker;      /* the latest target that was seen with a handler and the signal unblocked */
    unsigned replays; /* restarts in a row that have led to a message */
    bool signal_is_unseen;  /* the handler has not run since the latest message */
    bool caller_has_waited; /* for the handler, since the latest message */

    /* For mute.c. */
    bool is_shared; /* another process may hold the user fd, and change its owner unseen */
    bool is_muted;
    unsigned signals_seen;
    pid_t muted_owner;
    siginfo_t muted_signal;
    struct link muted_link;
    struct context *context;
};

/* message.c. `buffer` is the buffer's address for a long message. */

/* With `is_too_late`, the signal has lost its handler since the overflow. */
bool message_send_overflow(struct context *context, const void *buffer, bool is_too_late);

/* Sends the end message, unless its signal's harm may be clearer at a later try. */
void message_try_end(struct context *context, const void *buffer);
void message_discard_all(struct context *context);
bool message_is_unread(const struct context *context);

/* Has `prepare` called, under the lock, before each message and its signal. */
void message_call_before(void (*prepare)(void));

/* user_fd.c */

/* Returns the user fd under some number, or a negative number. user_fd_return takes either. */
int user_fd_borrow(struct context *context);
void user_fd_return(const struct context *context, int user_fd);

/* At load: remembers which program a thread of another process runs, if it has loaded itself. */
void user_fd_note_image(struct context *context);

/* Whether that program has since been replaced by exec. */
bool user_fd_has_new_image(const struct context *context);

/* signal.c */

#define LIBC_SIGNALS (SIGNAL_BIT(LIBC_CANCEL_SIGNAL) | SIGNAL_BIT(33))

/* The engine's lock and libc's spawn block every signal, so a full mask may be temporary. */
bool signal_mask_is_full(const struct thread_status *status);

/* The signal that a message raises, or 0. */
int signal_of(int user_fd);

/* The user fd raises signals, so the engine's end must not hang up at this process's exec. */
void signal_keep_across_exec(struct context *context);

/* Finds out whether a message interrupts the target. `user_fd` is what user_fd_borrow gave. */
void signal_review(struct context *context, int user_fd);

/* The same, if the context samples and is not masked. */
void signal_review_if_sampling(struct context *context);

/* Whether the target has taken the signal, and still has it blocked. */
bool signal_is_in_handler(const struct context *context);

bool signal_has_handler(const struct context *context);

/* At the target's own call: makes the target the only recipient, if it is the one that is meant. */
void signal_bind_to_target(struct context *context);

/* After the target's own restart: whether the message that is due should wait for its return. */
bool signal_must_wait(struct context *context);

/* Where the answer is unsure it is yes, since no would leave the thread's events uncounted. */
static inline bool signal_interrupts(const struct context *context)
{
    return context->notify->signal != 0 || context->notify->route == ROUTE_UNKNOWN;
}

/* Whether the previous review still holds, by a test that needs no copy of the user fd. */
bool signal_is_settled(const struct context *context);

/* harm.c */

/* A thread that blocks every signal may do so only for a moment, as in a call or in libc. */
enum harm {
    HARMLESS,
    PERHAPS_HARMLESS,
    PERHAPS_DEADLY,
    DEADLY,
};

/* What the user fd's signal would do to whoever gets it. */
enum harm signal_harm(const struct context *context, int user_fd, const struct f_owner_ex *owner);

/* mute.c */

/* The wrapper has taken this signal, which a message of the context has raised. */
void mute_consider(struct context *context, const siginfo_t *info);

/* Whether this signal was raised for a message that the wrapper has told of already. */
bool mute_has_failed(const siginfo_t *info);

/* Gives the user fd its owner back. That must come before any use or change of the owner. */
void mute_end(struct context *context);
void mute_end_all(void);
void mute_forget_all(void);

/*
 * handler.c: wraps the program's handler, so that a perf event may raise the program's own signal.
 * The wrapper collects the overflow, and calls the program's handler if that gave a message.
 */

/*
 * `collect` is called under the lock, in the interrupted thread. A breakpoint that has just trapped
 * at `repeated_ip` will trap there once more.
 */
void handler_prepare(void (*collect)(pid_t tid, uint64_t repeated_ip));

/* False if the signal has no handler that can be wrapped. `event_fd` will raise the signal. */
bool handler_wrap(int signal, int event_fd);

/* The first asks the kernel. The second misses what the program has done behind the hooks. */
bool handler_is_installed(int signal);
bool handler_was_wrapped(int signal);

/* Whether the wrapper will tell the handler of this context's message, with no signal. */
bool handler_announces(struct context *context);

/* The context whose overflow this thread's handler is serving, until its restart; or 0. */
extern THREAD_LOCAL context_id handler_context;

/* Takes the events' own signals off the calling thread's queue. */
void handler_drop_pending(int signal);

/* Whether a call to sigaction is this file's own, made under the lock. */
bool handler_is_installing(void);

/* Whether calls to sigaction for this signal must go to handler_exchange. Needs no lock. */
bool handler_is_wrapped(int signal);
bool handler_can_be_wrapped(const struct sigaction *action);

/* sigaction for a wrapped signal. No event may raise the signal unless `action` can be wrapped. */
int handler_exchange(int signal, const struct sigaction *action, struct sigaction *old);

/* The wrapper stays in a forked child, whose table this then is. */
void handler_after_fork(void);
