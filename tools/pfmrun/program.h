/* Finding the program, and telling from its file which frontend it needs. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum program_kind {
    PROGRAM_PRELOADABLE, /* or a script, or unreadable */
    PROGRAM_STATIC,
    PROGRAM_STATIC_PIE, /* of 64 bits, so its code lies among shared libraries */
    PROGRAM_DYNAMIC_I386,
};

struct program {
    char **command;
    char path[PATH_MAX];
    enum program_kind kind;
};

/* Searches PATH as a shell does. Exits with 127 or 126 if there is nothing to run. */
void program_find(struct program *program, char **command);

/* Whether the file has a libpfm 3 inside that we can steer; -errno for a shortage. */
int program_holds_old_libpfm(const char *path);

_Noreturn void program_exec(const struct program *program);
