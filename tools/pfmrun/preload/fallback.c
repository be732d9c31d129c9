/*
 * Hands a running dynamic program to the seccomp frontend: starts a supervisor unless there is one,
 * loads the filter, and maps the memory into which the supervisor injects its hooks. The i386 stub
 * has this file too.
 */
#include "injected/injected.h"
#include "preload/preload.h"
#include "seccomp/filter.h"

#include "support/sys.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#ifdef HAS_SECCOMP_FRONTEND

#define MAX_ERRNO 4096
#define MAX_LIBCS 17 /* one for each of the loader's namespaces, and a last round to see none */

/* Runs in a grandchild. The program's other variables may be meant for another glibc. */
static _Noreturn void become_supervisor(int link, const char *model, char *const *environment)
{
    const char *variables[MAX_VARIABLES + 2] = {NULL};
    char choice[32];
    size_t count = 0;

    for (char *const *entry = environment; entry != NULL && *entry != NULL && count < MAX_VARIABLES;
         entry++)
        if (strncmp(*entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0 ||
            strncmp(*entry, "XDG_RUNTIME_DIR=", strlen("XDG_RUNTIME_DIR=")) == 0)
            variables[count++] = *entry;
    if (model != NULL && stub_variable(environment, "PFMCOMPAT_PMU") == NULL) {
        snprintf(choice, sizeof(choice), "PFMCOMPAT_PMU=%s", model);
        variables[count] = choice;
    }
    if (link == STDIN_FILENO ? SYS(fcntl, link, F_SETFD, 0L) == 0
                             : SYS(dup2, link, STDIN_FILENO) == 0)
        SYS(execve, stub_variable(environment, LAUNCHER_VARIABLE),
            ((const char *[]){SUPERVISOR_NAME, NULL}), variables);
    _exit(STATUS_CANNOT_SERVE);
}

/* The program must have no new child and no SIGCHLD, so a child with no exit signal is in between.
 */
static long start_supervisor(int link, const char *model, char *const *environment)
{
    const long between = SYS(clone, 0L, 0L, 0L, 0L, 0L);

    if (between == 0 && SYS(clone, (long)SIGCHLD, 0L, 0L, 0L, 0L) == 0)
        become_supervisor(link, model, environment);
    if (between == 0)
        _exit(0);
    return between < 0 ? between : SYS(wait4, between, NULL, (long)__WALL, NULL);
}

/* The supervisor sends its id, then takes the listener by its number and sends 0 or an errno. */
static int go_under_filter(int link)
{
    int word = 0;

    if (SYS(read, link, &word, sizeof(word)) != sizeof(word))
        return -ECHILD;
    prctl(PR_SET_PTRACER, (long)word); /* Yama otherwise lets only ancestors in */

    /* The link goes first, as a trial: a filter with no listener would fail every later exec. */
    for (int fd = link, round = 0; round < 2; round++) {
        if (round == 1 && (fd = filter_load()) < 0)
            return fd;

        const bool is_answered =
            SYS(sendto, link, &fd, sizeof(fd), (long)MSG_NOSIGNAL, NULL, 0L) > 0 &&
            SYS(read, link, &word, sizeof(word)) == sizeof(word);
        if (round == 1)
            SYS(close, fd);
        if (!is_answered || word != 0)
            return is_answered ? -word : -ECHILD;
    }
    return 0;
}

static int find_supervisor(const char *model, char *const *environment)
{
    int ends[2];

    if (syscall(PROBE_CALL, -1L, NULL) >= 0)
        return 0;

    long result = SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, ends);
    if (result < 0)
        return (int)result;
    result = start_supervisor(ends[1], model, environment);
    SYS(close, ends[1]);
    if (result >= 0)
        result = go_under_filter(ends[0]);
    SYS(close, ends[0]);
    if (result == 0 && syscall(PROBE_CALL, -1L, NULL) < 0) /* an outer filter forbids the numbers */
        result = -errno;
    return (int)result;
}

static int inject_hooks(const void *libpfm_code)
{
    for (int round = 0; round < MAX_LIBCS; round++) {
        const long place =
            sys_result(syscall(HELP_CALL, libpfm_code, 0L, 0L, 0L, 0L, (long)HELP_PLAN));
        if (place == 0 || (place < 0 && place > -MAX_ERRNO)) /* an i386 address may look negative */
            return (int)place;

        long result =
            sys_result((long)mmap((void *)place, INJECTED_SIZE, PROT_READ | PROT_EXEC,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
        if (result == place)
            result = sys_result(syscall(HELP_CALL, libpfm_code, 0L, 0L, 0L, 0L, (long)HELP_INJECT));
        if (result < 0 && result != -EEXIST) /* another thread may have taken the place */
            return (int)result;
    }
    return -EEXIST;
}

/* Returns the earlier mask. */
static uint64_t set_mask(uint64_t mask)
{
    uint64_t earlier = 0;

    SYS(rt_sigprocmask, (long)SIG_SETMASK, &mask, &earlier, sizeof(mask));
    return earlier;
}

/* This may run in the child of a vfork, so it changes no variable. */
static int prepare_exec(const struct executable *executable, char *const *environment)
{
    const uint64_t mask = set_mask(UINT64_MAX);
    const int result = find_supervisor(executable->generation.model, environment);

    if (result == 0 && executable->is_bare)
        syscall(HELP_CALL, 0L, 0L, 0L, 0L, 0L, (long)HELP_BARE_EXEC);
    set_mask(mask);
    return result;
}

static int serve_as_static(const void *libpfm_code, const char *model)
{
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    const uint64_t mask = set_mask(UINT64_MAX);

    while (atomic_flag_test_and_set(&is_busy))
        SYS(sched_yield, 0);

    int result = find_supervisor(model, environ);
    if (result == 0)
        result = inject_hooks(libpfm_code != NULL ? libpfm_code : (const void *)serve_as_static);
    if (result == 0 && SYS(faccessat, AT_FDCWD, "/sys/kernel/perfmon/syscall", 0L) < 0)
        result = -ENOEXEC; /* the hooks have found no place in this libc */
    atomic_flag_clear(&is_busy);
    set_mask(mask);
    return result;
}

#else

static int prepare_exec(const struct executable *executable, char *const *environment)
{
    (void)executable;
    (void)environment;
    return -ENOTSUP;
}

static int serve_as_static(const void *libpfm_code, const char *model)
{
    (void)libpfm_code;
    (void)model;
    return -ENOTSUP;
}

#endif

int fallback_before_exec(const char *path, const struct executable *executable,
                         char *const *environment)
{
    const int result = prepare_exec(executable, environment);

    if (result < 0)
        stub_explain("%s is not started: it is a static perfmon program, so it needs the seccomp "
                     "frontend, which gave \"%s\": allow seccomp filters and ptrace, mount its own "
                     "/proc, or relink it",
                     path, strerror(-result));
    return result;
}

int fallback_start(const void *libpfm_code, const char *model)
{
    const int result = serve_as_static(libpfm_code, model);

    if (result < 0)
        stub_explain("this program's libpfm is older than 3.5, was loaded apart, or runs on i386 "
                     "or on a glibc that cannot load pfmcompat, so it needs the seccomp frontend, "
                     "which gave \"%s\": allow seccomp filters and ptrace, on x86-64, mount its "
                     "own /proc, or relink the program",
                     strerror(-result));
    return result < 0 && !sys_is_resource_error(result) ? -ENOSYS : result;
}
