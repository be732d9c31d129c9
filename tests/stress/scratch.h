/* A directory of a case's own, and a pfmfs mounted in it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define SCRATCH_MOUNT  "pfm"
#define SCRATCH_SOCKET "socket"

/* Makes it the working and the temporary directory. Leaving fails unless it is empty again. */
void scratch_enter(void);
void scratch_leave(void);

void need_pfmfs(void);

/* Returns once it is mounted. The daemon leads a process group. */
pid_t pfmfs_start(void);
pid_t pfmfs_start_from(const char *program);
bool pfmfs_is_mounted(void);

/* For what a killed daemon cannot remove itself. */
void pfmfs_clear_remains(void);
