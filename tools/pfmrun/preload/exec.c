/*
 * Looks at each file that the program executes. A perfmon program gets back the variables that its
 * environment has lost. A static one cannot load the stub, so the process goes under the seccomp
 * filter first. A libpfm that would run unserved is not started, since it would make other system
 * calls in place of its own. These hooks run in the child of a vfork too, so they allocate nothing.
 */
#include "injected/injected.h"
#include "path_search.h"
#include "preload/preload.h"

#include "hooks/chain.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define NEEDS_FILTER 1

/* Returns the file that execvp would take, in `found` if it is in PATH; or "" if there is none. */
static const char *file_for(const char *name, char found[PATH_MAX])
{
    const int saved_errno = errno;
    const char *path = strchr(name, '/') != NULL       ? name
                       : path_search(name, found) == 0 ? found
                                                       : "";

    errno = saved_errno;
    return path;
}

/* A file that is about to be executed. */
struct start {
    const char *path;
    char *const *environment;
    int saved_errno;
    bool finds_stub;
    struct executable executable;
    struct variables variables;
};

/* A new user or root directory may have put pfmcompat's files out of reach. */
static bool finds_stub(char *const *environment)
{
    return variables_are_whole(environment) &&
           SYS(faccessat, AT_FDCWD, stub_variable(environment, LAUNCHER_VARIABLE), (long)F_OK) == 0;
}

/* Returns the size of the new environment that the program needs, or 0 for none. */
static size_t examine(struct start *start, const char *path, char *const *environment)
{
    *start = (struct start){path, environment, .saved_errno = errno};
    if (path_check_runnable(path) != 0)
        return 0;
    start->finds_stub = finds_stub(environment);
    executable_inspect(path, !start->finds_stub, &start->executable);
    return start->executable.may_use_perfmon && !variables_are_whole(environment)
               ? variables_recall(&start->variables, environment)
               : 0;
}

static void restore(struct start *start, void *room, size_t size)
{
    start->environment = variables_restore(&start->variables, room, size);
    start->finds_stub = finds_stub(start->environment);
}

/* Declares `start`. This is a macro because a new environment lies in the hook's own frame. */
#define EXAMINE(start, path, environment)                                                          \
    struct start start;                                                                            \
    const size_t room = examine(&(start), path, environment);                                      \
    if (room > 0)                                                                                  \
    restore(&(start), __builtin_alloca(room), room)

/* Says what keeps a libpfm in the program from being served, or returns NULL. */
static const char *obstacle_for(const struct start *start)
{
    if (!variables_are_whole(start->environment))
        return "its environment lacks what pfmrun has set: put pfmrun after the command that "
               "changes the environment";
    if (start->executable.kind == PROGRAM_STATIC)
        return NULL;
    if (start->executable.ignores_preload)
        return REASON_IGNORES_PRELOAD;
    return start->finds_stub ? NULL
                             : "pfmcompat's files cannot be reached as this user, or in this root "
                               "directory: install pfmcompat where they can";
}

/* Returns 0 for a file that needs nothing more, NEEDS_FILTER, or an explained refusal. */
static int judge(const struct start *start)
{
    const struct generation *generation = &start->executable.generation;
    const char *obstacle = obstacle_for(start);

    if (obstacle == NULL)
        return start->executable.kind == PROGRAM_STATIC &&
               (generation->numbering != NUMBERING_NO_LIBPFM || generation->mentions_sysfs ||
                generation->first_number != 0);
    if (!start->executable.has_libpfm)
        return 0;
    stub_explain(NOT_STARTED, start->path, obstacle);
    return -EPERM;
}

static size_t starter_size(char *const *words)
{
    size_t count = 0;

    while (words != NULL && words[count] != NULL)
        count++;
    return (count + 3) * sizeof(*words);
}

/* Makes the arguments with which pfmrun, whose execv is hooked, executes the file. */
static char **starter_words(char **room, const char *path, char *const *words)
{
    size_t count = 0;

    room[0] = STARTER_NAME;
    room[1] = (char *)path;
    for (; words != NULL && words[count] != NULL; count++)
        room[count + 2] = words[count];
    room[count + 2] = NULL;
    return room;
}

static int go_under_filter(const struct start *start, char *const *words)
{
    /* After a change of user, no supervisor can reach this process until its next exec. */
    if (prctl(PR_GET_DUMPABLE) != 1 && strcmp(program_invocation_name, STARTER_NAME) != 0 &&
        syscall(PROBE_CALL, -1L, NULL) < 0)
        NEXT_DEFINITION(execve)
    (stub_variable(start->environment, LAUNCHER_VARIABLE),
     starter_words(__builtin_alloca(starter_size(words)), start->path, words), start->environment);
    return fallback_before_exec(start->path, &start->executable, start->environment) < 0 ? -EPERM
                                                                                         : 0;
}

/* Returns false, with errno set, if the file must not be executed. */
static bool prepare(const struct start *start, char *const *words)
{
    int result = judge(start);

    if (result == NEEDS_FILTER)
        result = go_under_filter(start, words);
    errno = result < 0 ? -result : start->saved_errno;
    return result == 0;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[])
{
    EXAMINE(start, path, environment);
    return prepare(&start, words) ? NEXT_DEFINITION(execve)(path, words, start.environment) : -1;
}

EXPORTED int execv(const char *path, char *const words[])
{
    EXAMINE(start, path, environ);
    if (!prepare(&start, words))
        return -1;
    return start.environment == environ ? NEXT_DEFINITION(execv)(path, words)
                                        : NEXT_DEFINITION(execve)(path, words, start.environment);
}

EXPORTED int execvp(const char *name, char *const words[])
{
    char found[PATH_MAX];

    EXAMINE(start, file_for(name, found), environ);
    if (!prepare(&start, words))
        return -1;
    return start.environment == environ ? NEXT_DEFINITION(execvp)(name, words)
                                        : NEXT_DEFINITION(execvpe)(name, words, start.environment);
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[])
{
    char found[PATH_MAX];

    EXAMINE(start, file_for(name, found), environment);
    return prepare(&start, words) ? NEXT_DEFINITION(execvpe)(name, words, start.environment) : -1;
}

EXPORTED int fexecve(int fd, char *const words[], char *const environment[])
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    EXAMINE(start, path, environment);
    return prepare(&start, words) ? NEXT_DEFINITION(fexecve)(fd, words, start.environment) : -1;
}

#if __GLIBC_PREREQ(2, 34)
EXPORTED int execveat(int directory, const char *path, char *const words[],
                      char *const environment[], int flags)
{
    const bool is_relative = directory != AT_FDCWD && path[0] != '/';
    char whole[PATH_MAX];

    if (is_relative)
        snprintf(whole, sizeof(whole), "/proc/self/fd/%d%s%s", directory,
                 path[0] != '\0' ? "/" : "", path);
    EXAMINE(start, is_relative ? whole : path, environment);
    return prepare(&start, words)
               ? (int)syscall(SYS_execveat, directory, path, words, start.environment, flags)
               : -1;
}
#endif

/* Defines a hook that gathers its `words`, and leaves `rest` at what follows their NULL. */
#define LIST_HOOK_OF(name, call)                                                                   \
    EXPORTED int name(const char *path, const char *first, ...)                                    \
    {                                                                                              \
        const char *volatile given = first; /* libc's prototype denies that it can be NULL */      \
        size_t count = 1;                                                                          \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, first);                                                                     \
        for (const char *word = given; word != NULL; word = va_arg(rest, char *))                  \
            count++;                                                                               \
        va_end(rest);                                                                              \
                                                                                                   \
        char **words = __builtin_alloca(count * sizeof(*words));                                   \
        va_start(rest, first);                                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            words[i] = i == 0 ? (char *)given : va_arg(rest, char *);                              \
                                                                                                   \
        const int result = (call);                                                                 \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_HOOK_OF(execl, execv(path, words))
LIST_HOOK_OF(execlp, execvp(path, words))
LIST_HOOK_OF(execle, execve(path, words, va_arg(rest, char **)))

struct spawning {
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    char *const *words;
    char *const *environment;
};

/* No hook runs in libc's child, so the child becomes the starter. */
static int spawn_through_starter(const char *path, const struct spawning *call)
{
    char **words = starter_words(__builtin_alloca(starter_size(call->words)), path, call->words);

    return NEXT_DEFINITION(posix_spawn)(call->pid,
                                        stub_variable(call->environment, LAUNCHER_VARIABLE),
                                        call->actions, call->attributes, words, call->environment);
}

static int spawn(__typeof__(&posix_spawn) next, const char *name, const char *path,
                 struct spawning *call)
{
    EXAMINE(start, path, call->environment);

    const int result = judge(&start);
    call->environment = start.environment;
    errno = start.saved_errno;
    if (result != 0)
        return result < 0 ? -result : spawn_through_starter(path, call);
    return next(call->pid, name, call->actions, call->attributes, call->words, call->environment);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const words[],
                         char *const environment[])
{
    return spawn(NEXT_DEFINITION(posix_spawn), path, path,
                 &(struct spawning){pid, actions, attributes, words, environment});
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const environment[])
{
    char found[PATH_MAX];

    return spawn(NEXT_DEFINITION(posix_spawnp), name, file_for(name, found),
                 &(struct spawning){pid, actions, attributes, words, environment});
}
