/* What /proc says of threads and descriptors. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_status {
    pid_t pid;
    char state; /* R, S, T, t, Z and so on */
    bool has_memory;
    bool is_traced;
    unsigned threads;
    unsigned seccomp_filters;
    uint64_t capabilities; /* effective */
    /* Of SIGNAL_BIT. */
    uint64_t thread_pending;
    uint64_t process_pending;
    uint64_t blocked;
    uint64_t caught;
    uint64_t ignored;
};

/* Whether /proc belongs to another pid namespace, so that its numbers name other threads. */
bool proc_is_foreign(void);

/* 0 or a negative errno. */
int proc_thread_status(pid_t tid, struct thread_status *status);

static inline bool proc_is_stopped(const struct thread_status *status)
{
    return status->state == 'T' || status->state == 't';
}

static inline bool proc_has_exited(const struct thread_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

/* The CPU that the thread last ran on, or a negative errno. */
int proc_thread_cpu(pid_t tid);

/* Of a thread that has exited, as wait would give it; or a negative errno. */
int proc_exit_status(pid_t tid);

/* Whether the thread exists and has not begun to exit. */
bool proc_thread_lives_on(pid_t tid);

/* Opens the thread's list of mappings, or returns a negative errno. */
int proc_open_maps(pid_t tid);

/* The path of the file that is mapped at this process's address. -ENOENT if none, or too long. */
int proc_mapped_file(uintptr_t address, char *path, size_t size);

/* Whether a signal with a handler is pending that no other thread can take. */
bool proc_has_handler_to_run(pid_t tid);

/* The number of the system call in which the thread sleeps, or -1. */
long proc_sleeping_call(pid_t tid);

/* The inode of a thread's user namespace, 0 if the kernel has none, or a negative errno. */
int64_t proc_user_namespace(pid_t tid);

/* Whether the thread sits in sigwait, which unblocks the signals that it waits for. */
bool proc_awaits_signal(pid_t tid);

/* As sys_socket_inode, for that thread's descriptor. 0 or a negative errno. */
int proc_read_socket_inode(pid_t tid, int fd, uint64_t *inode);

/* The first number in /proc/PID/`directory` that `matches`; else a negative errno. */
int proc_find(pid_t pid, const char *directory, bool (*matches)(int number, const void *wanted),
              const void *wanted);
