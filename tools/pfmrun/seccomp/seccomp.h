/*
 * The seccomp frontend, for static and i386 programs. It has four processes:
 *
 *   launcher       stands for the program: passes signals down, and ends as the program ends
 *     witness      tells the launcher which signals went to the whole process group
 *     supervisor   holds the engine, and stays until the last descendant has gone
 *       program
 *
 * The supervisor is the program's ancestor because Yama lets only ancestors into a process. It has
 * a session of its own, so that a kill of the job leaves the program's daemons served.
 */
#pragma once

#include "pfmrun.h"

#include "calls/frontend.h"

#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>

/* Runs the program under the filter, and ends as the program ends. */
_Noreturn void launch_behind_seccomp(const struct program *program);

/* The program inherits these, although the launcher and the supervisor change their own. */
struct signal_state {
    sigset_t mask;
    struct sigaction child_action;
};

/* The launcher sends this for each signal, to the witness and then to the supervisor. */
struct passed_signal {
    struct signalfd_siginfo info;
    int64_t group; /* the process group that the signal was sent to, or 0 */
};

/* Starts the witness, which reads `signals` too, and returns its id and a link to it. */
pid_t witness_start(int signals, int *link);

/* Whether a SIGSTOP to the whole process group is in force. */
bool witness_is_stopped(pid_t witness);

/* The launcher at last receives this from the supervisor. */
struct program_exit {
    int wait_status;
    int supervisor_stays;
};

/* Runs the supervisor. All signals are blocked, and `link` leads to the launcher. */
_Noreturn void supervise(const struct program *program, const struct signal_state *signals,
                         int link, pid_t witness);

/* Runs a supervisor for the stub, which is linked to it by standard input. */
_Noreturn void supervise_running_program(void);

/* Puts the program's process under the filter and tries a call. On failure it exits with 126. */
void entry_pass(int link, const struct executable *executable);

/* Returns -1 if no listener comes: an outer pfmrun serves the program, or entry_pass has failed. */
int entry_receive_listener(int link);
void entry_explain_outer_filter(void);

/* Answers the trapped calls, in a thread of its own. Returns 0 or a negative errno. */
int server_start(int listener);

/* A trapped system call, whose thread waits for the answer. */
struct request {
    struct frontend frontend;
    int listener;
    struct seccomp_notif notification; /* with an i386 caller's arguments zero-extended */
    uint64_t received_at;              /* by the time-stamp counter */
    bool is_i386;
    bool only_reads; /* the call changes nothing but the caller's own vector */
    uint64_t digest; /* of that vector, or 0 */

    /* What request_resolve found. */
    int fd;
    int failure;
    struct frontend_handle handle;
};

/* Waits for the next call. -ENOENT if its thread has stopped waiting, or no thread is left. */
int request_receive(int listener, struct request *request);

/* Finds the context behind the caller's `fd`, or gives -EBADF. Only the server thread may call. */
int request_resolve(struct request *request, int fd);

/* Finds out which process calls, for a call that has no descriptor. */
int request_identify(struct request *request);

/* A killed thread's id can be reused, so whatever was read by that id is checked with this. */
bool request_is_waiting(const struct request *request);

/* Gives the caller a copy of `fd` as `number`, or as its lowest for -1. Returns that or an error.
 */
int request_give(const struct request *request, int fd, int number, bool close_on_exec);

/* Reads as much of the caller's memory as is mapped. Returns the size or a negative errno. */
ssize_t request_read(const struct request *request, void *to, uint64_t from, size_t size);
int request_write(struct frontend *frontend, uint64_t to, const void *from, size_t size);

/* Each request ends with a result or negative errno of the supervisor's, or goes to the kernel. */
void request_answer(struct request *request, int64_t result);
void request_pass_on(struct request *request);

/* Answers a perfmon call that has taken effect before, and says whether this is such a call. */
bool request_answer_again(struct request *request);

/* Remembers which context a thread's descriptor is. Finding gives 0 once that is out of date. */
context_id fd_cache_find(pid_t tid, int fd, uint64_t cookie, pid_t *pid);
void fd_cache_add(const struct caller *caller, uint64_t cookie, context_id id);

/* Each returns 0, or refuses a caller whose pid namespace or settings are not the supervisor's. */
int admit_creation(pid_t tid);
int admit_load(pid_t tid);

/* Answers the call by which a new program sets up its thread pointer, and injects the hooks. */
void inject_at_start(struct request *request);

/* Runs as a thread, and takes over a request with HELP_BARE_EXEC that malloc has given. */
void *bare_serve(void *request);

/* That thread holds this while it traces, since a wait by another thread would take its stops. */
extern pthread_mutex_t bare_wait_lock;

/* The process that pfmrun has started, which is taken to use perfmon; or 0. */
extern pid_t inject_first_program;

/* The latest process that was killed there, because it could not be served. */
extern pid_t _Atomic inject_last_ended;

/* These return the result of a HELP_CALL. help_map takes a resolved request. */
int64_t inject_for_stub(const struct request *request, uint64_t libpfm_code, bool has_mapped);
int64_t help_serve(struct request *request, unsigned help);
int64_t help_map(struct request *request);

struct process_path {
    char text[64];
};

struct process_path process_path(pid_t tid, const char *entry);

/* Explains why a look into a thread's files or memory gave `error`. Returns a negative errno. */
int process_refuse(pid_t tid, int error);

/* Makes a socket pair that closes on exec and lies above the standard descriptors. */
void process_open_link(int ends[2]);

/* Keeps only standard error and a list that ends in -1, so that the program's pipes can end. */
void process_drop_descriptors(const int *kept);

/* Points `fd` at /dev/null. */
void process_silence(int fd);
