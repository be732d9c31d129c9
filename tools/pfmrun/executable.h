/* What an ELF file says about the frontend that its program needs. The stub links this too. */
#pragma once

#include "generation.h"

/* The stub spawns pfmrun under this name, with a file and its arguments, to execute that file. */
#define STARTER_NAME "pfmcompat-start"

enum program_kind {
    PROGRAM_PRELOADABLE, /* also a script, or an unreadable file */
    PROGRAM_STATIC,
    PROGRAM_DYNAMIC_I386,
};

struct executable {
    enum program_kind kind;
    struct generation generation;
    bool is_bare; /* it seems to use perfmon, and to have no C library */
};

/* Returns 0 or a resource error. A preloadable file is searched for libpfm only on request. */
int executable_inspect(const char *path, bool search_any, struct executable *executable);
