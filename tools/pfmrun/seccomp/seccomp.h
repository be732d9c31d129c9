/*
 * The seccomp frontend, for static and i386 programs. It has three processes:
 *
 *   launcher     stands for the program: passes signals down, and ends as the program ends
 *   supervisor   holds the engine, and stays until the last descendant has gone
 *   program
 *
 * The supervisor is the program's ancestor because Yama lets only ancestors into a process.
 */
#pragma once

#include "pfmrun.h"

#include "calls/frontend.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>

/* Runs the program under the filter, and ends as the program ends. */
_Noreturn void launch_behind_seccomp(const struct program *program);

/* The program inherits these, although the launcher and the supervisor change their own. */
struct signal_state {
    sigset_t mask;
    struct sigaction child_action;
};

/* The launcher sends a struct signalfd_siginfo for each signal, and at last receives this. */
struct program_exit {
    int wait_status;
    int supervisor_stays;
};

/* Runs the supervisor. All signals are blocked, and `link` leads to the launcher. */
_Noreturn void supervise(const struct program *program, const struct signal_state *signals,
                         int link);

/* Puts the program's process under the filter and tries a call. On failure it exits with 126. */
void entry_pass(const struct sock_fprog *filter, int link);

/* Returns -1 if no listener comes: an outer pfmrun serves the program, or entry_pass has failed. */
int entry_receive_listener(int link);
void entry_explain_outer_filter(void);

/*
 * The probe takes a socket and the address of its number. It returns 0 if the supervisor can reach
 * into the caller, and else a positive errno, unlike an outer filter that denies the call.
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

/* Builds the filter, before the processes part. Returns 0 or a negative errno. */
int filter_build(struct sock_fprog *filter, bool is_for_static_pie);

/* Puts this thread and its descendants under the filter. Returns the listener or -errno. */
int filter_load(const struct sock_fprog *filter);
struct trapped_call filter_classify(const struct seccomp_data *call);

/* Answers the trapped calls, in a thread of its own. Returns 0 or a negative errno. */
int server_start(int listener);

/* A trapped system call, whose thread waits for the answer. */
struct request {
    struct frontend frontend;
    int listener;
    struct seccomp_notif notification; /* with an i386 caller's arguments zero-extended */
    bool is_i386;

    /* What request_resolve found. */
    int fd;
    int failure;
    struct frontend_handle handle;
};

/* Waits for the next call. -ENOENT if its thread has stopped waiting, or no thread is left. */
int request_receive(int listener, struct request *request);

/* Waits a moment for the server thread, if that is free, to pick up a call that has come. */
void request_await_pickup(int listener);

/* Finds the context behind the caller's `fd`, or gives -EBADF. Only the server thread may call. */
int request_resolve(struct request *request, int fd);

/* Finds out which process calls, for a call that has no descriptor. */
int request_identify(struct request *request);

/* A killed thread's id can be reused, so whatever was read by that id is checked with this. */
bool request_is_waiting(const struct request *request);

/* Gives the caller a copy of the supervisor's `fd`. Returns the caller's number or an error. */
int request_give(const struct request *request, int fd, bool close_on_exec);

/* Reads as much of the caller's memory as is mapped. Returns the size or a negative errno. */
ssize_t request_read(const struct request *request, void *to, uint64_t from, size_t size);
int request_write(struct frontend *frontend, uint64_t to, const void *from, size_t size);

/* Each request ends with a result or negative errno of the supervisor's, or goes to the kernel. */
void request_answer(struct request *request, int64_t result);
void request_pass_on(struct request *request);

/* Remembers which context a thread's descriptor is. Finding gives 0 once that is out of date. */
context_id fd_cache_find(pid_t tid, int fd, pid_t *pid);
void fd_cache_add(const struct caller *caller, context_id id, uint64_t inode);

/* Each returns 0, or refuses a caller whose pid namespace or settings are not the supervisor's. */
int admit_creation(pid_t tid);
int admit_load(pid_t tid);

/* Answers a call that names a path in /sys/kernel/perfmon, and passes any other on. */
void files_serve(struct request *request, struct trapped_call call);

#define MMAP_DESCRIPTOR_ARGUMENT 4

/* Held while a thread is traced. A wait for children needs the lock too, or would see the stops. */
extern pthread_mutex_t mapping_trace_lock;

/* Answers a resolved mmap of a context. */
void mapping_serve(struct request *request);

struct process_path {
    char text[64];
};

struct process_path process_path(pid_t tid, const char *entry);

/* Explains why a look into a thread's files or memory gave `error`. Returns a negative errno. */
int process_refuse(pid_t tid, int error);

/* Makes a socket pair that closes on exec and lies above the standard descriptors. */
void process_open_link(int ends[2]);

/* Keeps only these two and standard error, so that the program's pipes end when it closes them. */
void process_drop_descriptors(int kept, int also_kept);

/* Points `fd` at /dev/null. */
void process_silence(int fd);
