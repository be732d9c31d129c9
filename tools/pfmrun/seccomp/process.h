/* What /proc says about another process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct process_path {
    char text[64];
};

struct process_path process_path(pid_t tid, const char *entry);

/* The number in a line of the thread's status; -1 if there is none. */
int64_t process_status(pid_t tid, const char *key);

/* A whole file, with a NUL added, for the caller to free; NULL and errno if unreadable. */
char *process_read(pid_t tid, const char *entry, size_t *size);

/* Explains why a look into a thread's files or memory gave `error`. Returns a negative errno. */
int process_refuse(pid_t tid, int error);
