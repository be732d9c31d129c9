/*
 * Looks at each file that the program executes. A static perfmon program cannot load the stub, so
 * the process goes under the seccomp filter first. An old libpfm that would run with neither is not
 * started, since it would make other system calls in place of its own. These hooks run in the
 * child of a vfork too, so they allocate nothing.
 */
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
#include <sys/stat.h>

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

static bool has_stub(char *const *environment)
{
    const char *preloaded = stub_variable(environment, "LD_PRELOAD");

    return preloaded != NULL && strstr(preloaded, STUB_NAME) != NULL &&
           stub_variable(environment, LAUNCHER_VARIABLE) != NULL;
}

static bool changes_ids(const struct stat *status)
{
    return ((status->st_mode & S_ISUID) != 0 && status->st_uid != getuid()) ||
           ((status->st_mode & S_ISGID) != 0 && status->st_gid != getgid());
}

/* Returns 0 for a file that needs nothing, NEEDS_FILTER, or a refusal that has been explained. */
static int judge(const char *path, char *const *environment, struct executable *executable)
{
    const struct generation *generation = &executable->generation;
    struct stat status;

    if (path_check_runnable(path) != 0 || SYS(newfstatat, AT_FDCWD, path, &status, 0L) < 0)
        return 0;

    const bool is_lost = !has_stub(environment);
    if (executable_inspect(path, is_lost || changes_ids(&status), executable) < 0)
        return 0;

    const bool has_libpfm = generation->numbering != NUMBERING_NO_LIBPFM;
    if (executable->kind == PROGRAM_STATIC && !is_lost)
        return has_libpfm || generation->mentions_sysfs || generation->first_number != 0;
    /* Twelve successive numbers that no release had are too little to stop a program for. */
    if (!has_libpfm || generation->abi == ABI_GENERATIONS || (!is_lost && !changes_ids(&status)))
        return 0;
    stub_explain("%s is not started: its libpfm would make the wrong system calls, since %s", path,
                 is_lost ? "its environment lacks what pfmrun has set: put pfmrun after the "
                           "command that changes the environment"
                         : "pfmrun cannot reach a setuid program: clear that bit");
    return -EPERM;
}

/* Returns false, with errno set, if the file must not be executed. */
static bool prepare(const char *path, char *const *environment)
{
    const int saved_errno = errno;
    struct executable executable;
    int result = judge(path, environment, &executable);

    if (result == NEEDS_FILTER)
        result = fallback_before_exec(path, &executable, environment) < 0 ? -EPERM : 0;
    errno = result < 0 ? -result : saved_errno;
    return result == 0;
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[])
{
    return prepare(path, environment) ? NEXT_DEFINITION(execve)(path, words, environment) : -1;
}

EXPORTED int execv(const char *path, char *const words[])
{
    return prepare(path, environ) ? NEXT_DEFINITION(execv)(path, words) : -1;
}

EXPORTED int execvp(const char *name, char *const words[])
{
    char found[PATH_MAX];

    return prepare(file_for(name, found), environ) ? NEXT_DEFINITION(execvp)(name, words) : -1;
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[])
{
    char found[PATH_MAX];

    return prepare(file_for(name, found), environment)
               ? NEXT_DEFINITION(execvpe)(name, words, environment)
               : -1;
}

EXPORTED int fexecve(int fd, char *const words[], char *const environment[])
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return prepare(path, environment) ? NEXT_DEFINITION(fexecve)(fd, words, environment) : -1;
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
    return prepare(is_relative ? whole : path, environment)
               ? (int)syscall(SYS_execveat, directory, path, words, environment, flags)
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

/* No hook runs in libc's child, so the child becomes pfmrun, whose execv is hooked. */
static int spawn_through_starter(const char *path, const struct spawning *call)
{
    size_t count = 1;

    while (call->words != NULL && call->words[count - 1] != NULL)
        count++;

    char **words = __builtin_alloca((count + 2) * sizeof(*words));
    words[0] = STARTER_NAME;
    words[1] = (char *)path;
    for (size_t i = 0; i < count; i++)
        words[i + 2] = i + 1 < count ? call->words[i] : NULL;
    return NEXT_DEFINITION(posix_spawn)(call->pid,
                                        stub_variable(call->environment, LAUNCHER_VARIABLE),
                                        call->actions, call->attributes, words, call->environment);
}

static int spawn(__typeof__(&posix_spawn) next, const char *name, const char *path,
                 const struct spawning *call)
{
    const int saved_errno = errno;
    struct executable executable;
    const int result = judge(path, call->environment, &executable);

    errno = saved_errno;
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
