/* Work to count, children to monitor, and waiting for messages and signals. */
#pragma once

#include <perfmon/perfmon.h>
#include <signal.h>
#include <stdbool.h>

/* What is expected is awaited this long. A shorter wait only shows that nothing comes. */
#define PATIENCE_MS 15000

#define AWAIT(condition)                                                                           \
    for (int waited_ = 0; waited_ < PATIENCE_MS && !(condition); waited_++)                        \
    nap(1)

void nap(int milliseconds);

/* Runs four periods of instructions for each round. */
void work(int rounds);
bool is_in_work(uint64_t ip);

/* Whether some work changes the PMD. */
bool counts(int fd, uint16_t set, uint16_t pmd);
/* Whether PMD 0 of set 0 has passed zero, and not by much. */
bool has_wrapped(int fd);

bool has_message(int fd, int milliseconds);
/* Works until there is a message, or for 1,200 periods. */
bool work_until_message(int fd);
/* All zeros if none comes. */
pfarg_ovfl_msg_t take_message(int fd);
/* Reads the messages that are there, and gives their number. */
int drain(int fd);
void overflow_and_drain(int fd);

struct signal_record {
    sig_atomic_t count, number, code, fd, band;
};
extern volatile struct signal_record signals;

/* Clears `signals`, and installs the handler that fills it in. */
void record_signal(int number, int flags);
/* O_ASYNC and F_SETOWN; and F_SETSIG unless the signal is SIGIO. */
void request_signal(int fd, int number);

/* Like fork, but the child has no context, and is stopped under the parent's ptrace. */
pid_t fork_traced(void);

/* Such a child, which works once it is released. The next three are about the latest one. */
pid_t traced_worker(void);
void order_worker_to_exit(void);
void await_worker_rounds(unsigned rounds);
bool worker_runs(void);

void release(pid_t child);
void start_and_release(int fd, pid_t child);
void kill_and_reap(pid_t child);
void kill_and_leave_zombie(pid_t child);
