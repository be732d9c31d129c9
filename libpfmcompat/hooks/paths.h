/* What the path hooks need from the object that they are linked into: the library, or the stub. */
#pragma once

#include <stdbool.h>

/* A real file or directory that a call can use in place of one under /sys/kernel/perfmon. */
struct stand_in {
    bool for_writing; /* in */
    int fd;           /* out: keeps `path` alive; the hook closes it */
    char path[32];    /* out: a symbolic link in /proc */
};

/* `relative` is what follows /sys/kernel/perfmon. Returns 0 or a negative errno. */
int hooks_stand_in(const char *relative, struct stand_in *out);

/* The library's hooks_stand_in, exported for the stub. */
int pfmc_private_stand_in(const char *relative, struct stand_in *out);
