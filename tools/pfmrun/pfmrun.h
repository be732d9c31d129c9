/* The launcher's steps: read the options, find the program, set its environment, and run it. */
#pragma once

#include "executable.h"

#include "common/message.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

/* The exit statuses are those of env(1), which few programs use for themselves. */
#define FAILURE_OF_PFMRUN  125
#define FAILURE_CANNOT_RUN 126
#define FAILURE_NOT_FOUND  127

/* Fails because a step of pfmrun's own gave `error`, with the remedy if a limit is the cause. */
static inline _Noreturn void fail_with(int error, const char *what)
{
    fail(FAILURE_OF_PFMRUN, "%s: %s%s", what, strerror(error),
         error == EAGAIN   ? "; raise ulimit -u, or the container's limit on processes"
         : error == EMFILE ? "; raise ulimit -n"
                           : "");
}

struct options {
    bool whole_tree; /* --static */
    char **command;
};

/* Turns the flags into PFMCOMPAT_* variables. Exits for --help, --version and a bad flag. */
struct options options_parse(int argc, char **argv);

/* Sets `name` to both parts, or to the only part that is neither NULL nor empty. */
void environment_join(const char *name, const char *first, char separator, const char *second);
void environment_set(const char *name, const char *value);

#define CLOCK_MAPPING "*=task-clock"

/* Adds `item` to the end of a list that lacks it. */
void environment_append(const char *name, char separator, const char *item);

/* Makes dynamic programs load the stub, and find pfmcompat's libpfm.so.3. */
void environment_add_parts(void);

/*
 * Checks the settings, so that a bad value stops the run here and not in the middle of a long job.
 * `model` is NULL, or the only model that the program's libpfm can be led to.
 */
void environment_settle(const char *model);

struct program {
    char **command;
    char path[PATH_MAX];
    struct executable executable;
};

/* Searches PATH as a shell does. Exits with 127 or 126 if there is nothing to run. */
void program_find(struct program *program, char **command, bool search_any);
_Noreturn void program_exec(const struct program *program);
