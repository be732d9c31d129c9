/* Answers what the injected hooks and the stub ask, other than perfmon calls. */
#include "injected/injected.h"
#include "seccomp/seccomp.h"

#include "calls/rdpmc.h"
#include "compat/compat.h"
#include "hooks/paths.h"
#include "pmu/model.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>

/* No path that is served is as long as this. */
#define PATH_SIZE 256

static int read_path(const struct request *request, char path[PATH_SIZE])
{
    const ssize_t size = request_read(request, path, request->notification.data.args[0], PATH_SIZE);

    if (size < 0)
        return process_refuse(request->frontend.tid, (int)-size);
    return memchr(path, '\0', (size_t)size) != NULL ? 0 : -ENOENT;
}

/* Takes over `fd`, which may be a negative errno. */
static int hand_over(const struct request *request, int fd, int number, int flags)
{
    const int given = fd < 0 ? fd : request_give(request, fd, number, (flags & O_CLOEXEC) != 0);

    close(fd);
    return given;
}

static int open_in_tree(const struct request *request, int flags)
{
    struct sysfs_backing backing = {.for_writing = (flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY};
    char path[PATH_SIZE];
    int result = read_path(request, path);

    if (result == 0)
        result =
            within_tree(path) != NULL ? hooks_open_backing(within_tree(path), &backing) : -ENOENT;
    if (result < 0)
        return result;

    const int fd =
        SYS_INT(openat, AT_FDCWD, backing.path, O_CLOEXEC | (flags & (O_DIRECTORY | O_NONBLOCK)));
    close(backing.fd);
    if (sys_is_resource_error(fd))
        return own_fd_refuse(-fd, "a file of " SYSFS_ROOT);
    return hand_over(request, fd, -1, flags);
}

/* A libpfm before 3.5 takes its model from these fields. The host's other lines stay. */
static void write_cpuinfo(FILE *from, FILE *to, bool is_amd)
{
    char *line = NULL;

    for (size_t size = 0; getline(&line, &size, from) > 0;) {
        if (strncmp(line, "vendor_id\t", strlen("vendor_id\t")) == 0)
            fprintf(to, "vendor_id\t: %s\n", is_amd ? "AuthenticAMD" : "GenuineIntel");
        else if (strncmp(line, "cpu family\t", strlen("cpu family\t")) == 0)
            fprintf(to, "cpu family\t: %d\n", is_amd ? 15 : 6);
        else if (strncmp(line, "model\t", strlen("model\t")) == 0)
            fprintf(to, "model\t\t: %d\n", is_amd ? 65 : 15); /* a revision F Opteron; a Core 2 */
        else
            fputs(line, to);
    }
    free(line);
}

static int open_old_cpuinfo(void)
{
    const struct model *model = NULL;
    const int result = model_current(&model);
    if (result < 0)
        return result;

    const int fd = SYS_INT(memfd_create, "cpuinfo", MFD_CLOEXEC);
    FILE *from = fd >= 0 ? fopen("/proc/cpuinfo", "re") : NULL;
    const int copy = from != NULL ? dup(fd) : -1;
    FILE *to = copy >= 0 ? fdopen(copy, "w") : NULL;
    if (to != NULL)
        write_cpuinfo(from, to, strcmp(model->name, "core") != 0);

    const bool is_whole =
        to != NULL && fclose(to) == 0 && feof(from) && lseek(fd, 0, SEEK_SET) == 0;
    const int error = errno;
    if (from != NULL)
        fclose(from);
    if (is_whole)
        return fd;
    close(fd);
    return own_fd_refuse(error, "an old libpfm's /proc/cpuinfo");
}

static int replace_file(struct request *request, int number, int flags)
{
    char path[PATH_SIZE];
    int result = read_path(request, path);

    if (result == 0 && strcmp(path, "/proc/cpuinfo") == 0)
        return hand_over(request, open_old_cpuinfo(), number, flags);
    if (result < 0 || (result = request_identify(request)) < 0)
        return result;
    return hand_over(request, compat_open_maps(request->frontend.pid, path), number, flags);
}

/*
 * Moves a breakpoint that is about to be set, and gives one that has been read as it was written.
 * Returns 1 after it has stored a word for a peek that failed.
 */
static int help_tracer(struct request *request, const __u64 *args)
{
    const int debug_register = compat_debug_register(args[2], request->is_i386);
    const size_t size = request->is_i386 ? sizeof(uint32_t) : sizeof(uint64_t);
    const pid_t tracee = (pid_t)args[1];
    uint64_t word = 0;

    if (args[0] == PTRACE_ATTACH || args[0] == PTRACE_SEIZE) {
        engine_before_ptrace(tracee);
        return 0;
    }
    if (args[0] == PTRACE_PEEKTEXT)
        return request_identify(request) == 0 &&
               compat_failed_peek(request->frontend.pid, tracee, &word) &&
               request_write(&request->frontend, args[3], &word, size) == 0;
    if (debug_register < 0 || request_identify(request) < 0 ||
        request_read(request, &word, args[3], size) != (ssize_t)size)
        return 0;
    word = args[0] == PTRACE_POKEUSER
               ? compat_breakpoint_address(request->frontend.pid, tracee, debug_register, word)
               : compat_breakpoint_as_written(tracee, debug_register, word);
    return request_write(&request->frontend, args[3], &word, size);
}

static int read_counter(struct request *request, uint32_t counter, uint64_t address)
{
    uint64_t value = 0;
    int result = request_identify(request);
    const struct caller caller = {request->frontend.tid, request->frontend.pid, -1};

    if (result == 0)
        result = rdpmc_read(&caller, proc_thread_cpu(caller.tid), counter, &value);
    return result < 0 ? result : request_write(&request->frontend, address, &value, sizeof(value));
}

int64_t help_map(struct request *request)
{
    const __u64 *args = request->notification.data.args;
    const int buffer =
        frontend_buffer_to_map(&request->frontend, request->fd, args[1], (int)args[2]);

    /* A context was open for reading only, which the kernel checked before perfmon2 did. */
    if (buffer < 0 && (args[3] & MAP_SHARED) != 0 && (args[2] & PROT_WRITE) != 0)
        return -EACCES;
    return hand_over(request, buffer, -1, O_CLOEXEC);
}

int64_t help_serve(struct request *request, unsigned help)
{
    const __u64 *args = request->notification.data.args;

    switch (help) {
    case HELP_OPEN:
        return open_in_tree(request, (int)args[1]);
    case HELP_REPLACE:
        return replace_file(request, (int)args[1], (int)args[2]);
    case HELP_WAITED:
        engine_after_wait((pid_t)args[0]);
        return 0;
    case HELP_EXEC:
        engine_catch_up_with_thread(request->frontend.tid);
        return 0;
    case HELP_PTRACE:
        return help_tracer(request, args);
    case HELP_RDPMC:
        return read_counter(request, (uint32_t)args[0], args[1]);
    case HELP_PLAN:
    case HELP_INJECT:
        return inject_for_stub(request, args[0], help == HELP_INJECT);
    default:
        return -ENOSYS;
    }
}
