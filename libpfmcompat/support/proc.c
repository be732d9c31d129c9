/* Reads /proc with no malloc and a small stack. */
#include "support/proc.h"

#include "support/sys.h"
#include "support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define PATH_SIZE        64
#define STAT_FLAGS_FIELD 9
#define STAT_CPU_FIELD   39
#define STAT_EXIT_FIELD  52
#define PF_EXITING       0x4
#define SOCKET_LINK      "socket:["
/* x86-64 has no call with either number. */
#define I386_SIGTIMEDWAIT        177
#define I386_SIGTIMEDWAIT_TIME64 421

static const char *path_of(char storage[PATH_SIZE], pid_t tid, const char *name)
{
    struct text path = text_in(storage, PATH_SIZE);

    text_add(&path, "/proc/%d/%s", tid, name);
    return storage;
}

/* The line lies in storage that is longer than any key. */
static ALWAYS_INLINE const char *value_of(const char *line, const char *key)
{
    const size_t length = strlen(key);

    return line[0] == key[0] && memcmp(line, key, length) == 0 ? line + length : NULL;
}

static void take_line(const char *line, struct thread_status *status)
{
    const char *value;

    if ((value = value_of(line, "State:\t")) != NULL)
        status->state = *value;
    else if ((value = value_of(line, "Tgid:")) != NULL)
        status->pid = (pid_t)text_number(value, 10);
    else if (value_of(line, "VmSize:") != NULL)
        status->has_memory = true;
    else if ((value = value_of(line, "Threads:")) != NULL)
        status->threads = (unsigned)text_number(value, 10);
    else if ((value = value_of(line, "Seccomp_filters:")) != NULL)
        status->seccomp_filters = (unsigned)text_number(value, 10);
    else if ((value = value_of(line, "CapEff:")) != NULL)
        status->capabilities = text_number(value, 16);
    else if ((value = value_of(line, "SigPnd:")) != NULL)
        status->thread_pending = text_number(value, 16);
    else if ((value = value_of(line, "ShdPnd:")) != NULL)
        status->process_pending = text_number(value, 16);
    else if ((value = value_of(line, "SigBlk:")) != NULL)
        status->blocked = text_number(value, 16);
    else if ((value = value_of(line, "SigIgn:")) != NULL)
        status->ignored = text_number(value, 16);
    else if ((value = value_of(line, "SigCgt:")) != NULL)
        status->caught = text_number(value, 16);
    else if ((value = value_of(line, "TracerPid:")) != NULL)
        status->is_traced = text_number(value, 10) != 0;
}

/* A file is read in pieces: a line's length has no bound, and a handler's stack may be small. */
struct lines {
    int fd;
    long got; /* by the latest read: 0 at the end, or a negative errno */
    long at;
    char piece[768];
};

/* As much of the next line as fits. Returns its whole length, or -1 if there is none. */
static ssize_t next_line(struct lines *lines, char *line, size_t size)
{
    for (size_t length = 0;;) {
        if (lines->at == lines->got) {
            lines->at = 0;
            if ((lines->got = SYS(read, lines->fd, lines->piece, sizeof(lines->piece))) <= 0)
                return -1;
        }

        const char *start = lines->piece + lines->at;
        const char *end = memchr(start, '\n', (size_t)(lines->got - lines->at));
        const size_t part = (size_t)((end != NULL ? end : lines->piece + lines->got) - start);

        if (length < size)
            memcpy(line + length, start, part < size - length ? part : size - length);
        length += part;
        lines->at += (long)part + (end != NULL);
        if (end != NULL) {
            line[length < size ? length : size - 1] = '\0';
            return (ssize_t)length;
        }
    }
}

bool proc_is_foreign(void)
{
    char own[16] = "";

    return SYS(readlinkat, AT_FDCWD, "/proc/self", own, sizeof(own) - 1) > 0 &&
           (pid_t)text_number(own, 10) != getpid();
}

int proc_thread_status(pid_t tid, struct thread_status *status)
{
    char path[PATH_SIZE];
    const int fd = SYS_INT(openat, AT_FDCWD, path_of(path, tid, "status"), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;

    struct lines lines = {.fd = fd};
    char line[32] = "";
    *status = (struct thread_status){0};
    while (next_line(&lines, line, sizeof(line)) >= 0)
        take_line(line, status);
    SYS(close, fd);
    return (int)lines.got;
}

static int64_t stat_field(pid_t tid, int wanted)
{
    char path[PATH_SIZE];
    char stat[1024];
    const ssize_t length = sys_read_text(path_of(path, tid, "stat"), stat, sizeof(stat));
    if (length < 0)
        return length;

    /* The second field is the command's name, which may hold spaces. */
    const char *at = strrchr(stat, ')');
    for (int field = 2; at != NULL && field < wanted; field++)
        at = strchr(at + 1, ' ');
    return at != NULL ? (int64_t)text_number(at, 10) : -EIO;
}

int proc_thread_cpu(pid_t tid)
{
    return (int)stat_field(tid, STAT_CPU_FIELD);
}

int proc_exit_status(pid_t tid)
{
    return (int)stat_field(tid, STAT_EXIT_FIELD);
}

bool proc_thread_lives_on(pid_t tid)
{
    const int64_t flags = stat_field(tid, STAT_FLAGS_FIELD);

    return flags >= 0 && (flags & PF_EXITING) == 0;
}

bool proc_has_handler_to_run(pid_t tid)
{
    struct thread_status status;

    if (proc_thread_status(tid, &status) < 0)
        return false;

    const uint64_t pending =
        status.thread_pending | (status.threads == 1 ? status.process_pending : 0);
    return (pending & status.caught & ~status.blocked) != 0;
}

long proc_sleeping_call(pid_t tid)
{
    char path[PATH_SIZE];
    char call[16];

    if (sys_read_text(path_of(path, tid, "syscall"), call, sizeof(call)) <= 0 || call[0] < '0' ||
        call[0] > '9')
        return -1;
    return (long)text_number(call, 10);
}

int64_t proc_user_namespace(pid_t tid)
{
    char path[PATH_SIZE];
    struct stat status = {0};
    const int result = SYS_INT(newfstatat, AT_FDCWD, path_of(path, tid, "ns/user"), &status, 0L);

    if (result == -ENOENT && proc_thread_lives_on(tid))
        return 0;
    return result < 0 ? result : (int64_t)status.st_ino;
}

bool proc_awaits_signal(pid_t tid)
{
    const long number = proc_sleeping_call(tid);

#ifdef __x86_64__
    if (number == I386_SIGTIMEDWAIT || number == I386_SIGTIMEDWAIT_TIME64)
        return true;
#endif
    return number == SYS_rt_sigtimedwait;
}

int proc_open_maps(pid_t tid)
{
    char path[PATH_SIZE];

    return SYS_INT(openat, AT_FDCWD, path_of(path, tid, "maps"), O_RDONLY | O_CLOEXEC);
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool maps_address(const char *line, uintptr_t address)
{
    const char *dash = strchr(line, '-');

    return dash != NULL && text_number(line, 16) <= address && address < text_number(dash + 1, 16);
}

int proc_mapped_file(uintptr_t address, char *path, size_t size)
{
    const int fd = proc_open_maps(gettid());
    if (fd < 0)
        return fd;

    struct lines lines = {.fd = fd};
    bool found = false;
    for (ssize_t length = 0; !found && (length = next_line(&lines, path, size)) >= 0;)
        found = (size_t)length < size && maps_address(path, address);
    SYS(close, fd);

    const char *name = found ? strchr(path, '/') : NULL;
    if (name != NULL)
        memmove(path, name, strlen(name) + 1);
    return name != NULL ? 0 : lines.got < 0 ? (int)lines.got : -ENOENT;
}

int proc_read_socket_inode(pid_t tid, int fd, uint64_t *inode)
{
    char storage[PATH_SIZE];
    char link[32] = "";
    struct text path = TEXT_IN(storage);

    text_add(&path, "/proc/%d/fd/%d", tid, fd);

    const int length = SYS_INT(readlinkat, AT_FDCWD, storage, link, sizeof(link) - 1);
    const char *number = value_of(link, SOCKET_LINK);
    *inode = number != NULL ? text_number(number, 10) : 0;
    return length < 0 ? length : 0;
}

int proc_find(pid_t pid, const char *directory, bool (*matches)(int number, const void *wanted),
              const void *wanted)
{
    char path[PATH_SIZE];
    const int fd = SYS_INT(openat, AT_FDCWD, path_of(path, pid, directory),
                           O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fd;

    _Alignas(struct dirent64) char entries[512];
    int found = -ENOENT;
    long size = 0;
    while (found < 0 && (size = SYS(getdents64, fd, entries, sizeof(entries))) > 0) {
        for (long at = 0; found < 0 && at < size;) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            uint16_t length;
            memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof(length));
            at += length;
            if (name[0] != '.' && matches((int)text_number(name, 10), wanted))
                found = (int)text_number(name, 10);
        }
    }
    SYS(close, fd);
    return size < 0 ? (int)size : found;
}
