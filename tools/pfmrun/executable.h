/* What an ELF file says about the frontend that its program needs. The stub links this too. */
#pragma once

#include "generation.h"

/* The stub starts pfmrun under this name, with a file and its arguments, to execute that file. */
#define STARTER_NAME "pfmcompat-start"

enum program_kind {
    PROGRAM_PRELOADABLE, /* also an unreadable file, or a script with no #! line */
    PROGRAM_STATIC,
    PROGRAM_DYNAMIC_I386,
};

struct executable {
    enum program_kind kind;
    struct generation generation;
    bool is_bare;         /* it seems to use perfmon, and to have no C library */
    bool has_libpfm;      /* a known release is inside, or it names libpfm.so.3 */
    bool may_use_perfmon; /* it has a libpfm, or names sysfs or a PAPI that could have a libpfm */
    bool ignores_preload; /* the loader will run it in secure-execution mode */
};

/*
 * Returns 0 or a resource error. A script stands for its interpreter. A preloadable file is
 * searched for libpfm only on request, or if it ignores LD_PRELOAD.
 */
int executable_inspect(const char *path, bool search_any, struct executable *executable);

/* The refusal of a program that has a libpfm. It takes the path and a reason. */
#define NOT_STARTED "%s is not started: its libpfm would make the wrong system calls, since %s"

#define REASON_IGNORES_PRELOAD                                                                     \
    "pfmrun cannot reach a program that is setuid or setgid, or has file capabilities: run a "     \
    "plain copy, and give pfmrun itself the rights that it needs"
