/* A child process or a thread that sleeps until it is told to work, and then causes nothing else.
 */
#pragma once

#include "workload.h"

#include <pthread.h>
#include <sys/types.h>

#define WORKER_OPTION "--as-worker"

struct worker {
    pid_t tid;
    bool is_thread;
    pthread_t thread;
    int socket;
};

/* The child closes the descriptors that it inherits, so it keeps no context alive. */
struct worker worker_process(void);
struct worker worker_thread(void);

/* Returns once the events have been caused. */
void worker_cause(const struct worker *worker, enum event event, uint64_t count);

/* The same in two halves, for a worker that may be blocked on the way. */
void worker_begin(const struct worker *worker, enum event event, uint64_t count);
bool worker_is_done(const struct worker *worker);
void worker_await(const struct worker *worker);

/* Runs a function in the worker. In a process, `argument` is as it was at the fork. */
void worker_call(const struct worker *worker, void (*function)(void *), void *argument);
void worker_begin_call(const struct worker *worker, void (*function)(void *), void *argument);

/* Executes this program anew, which then goes on as the same worker. */
void worker_exec(const struct worker *worker);

/* Ends a worker and waits for it; the halves leave a zombie in between. */
void worker_end(struct worker *worker);
void worker_exit(struct worker *worker);
void worker_reap(const struct worker *worker);

/* Runs a function in a forked child, which keeps all descriptors and leaves by _exit. */
pid_t child_start(void (*function)(void *), void *argument);
void assert_child_succeeds(pid_t child);

/* The letter in /proc/TID/stat: R, S, T, t, Z; or 0 once the thread is gone. */
char thread_state(pid_t tid);

/* Stops a child as old monitors do, with PTRACE_ATTACH and waitpid, and lets it go again. */
void attach_and_wait(pid_t child);
void detach(pid_t child);

_Noreturn void worker_resume_after_exec(const char *socket);
