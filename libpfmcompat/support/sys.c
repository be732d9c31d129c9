/* Wraps the system calls that several folders need, and is safe in a signal handler. */
#include "support/sys.h"

#include "support/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

uint64_t sys_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

void sys_sleep(uint64_t ns)
{
    const struct timespec time = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};

    SYS(clock_nanosleep, CLOCK_MONOTONIC, 0L, &time, NULL);
}

uint64_t sys_socket_inode(int fd)
{
    struct stat status = {0};

    return SYS(fstat, fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

bool sys_file_may_have_size(uint64_t size)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

int sys_sealed_memfd(const char *name, size_t size, int more_seals, void **mapping)
{
    const long seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | more_seals;
    const int fd = sys_file_may_have_size(size)
                       ? SYS_INT(memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING)
                       : -EFBIG;
    if (fd < 0)
        return fd;

    int result = SYS_INT(ftruncate, fd, size);
    if (result == 0 &&
        (result = sys_map(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, mapping)) == 0 &&
        (result = SYS_INT(fcntl, fd, F_ADD_SEALS, seals)) < 0)
        sys_unmap(*mapping, size);
    if (result == 0)
        return fd;
    *mapping = NULL;
    SYS(close, fd);
    return result;
}

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

int sys_open_thread(pid_t tid)
{
    const int pidfd = SYS_INT(pidfd_open, tid, (long)PIDFD_THREAD);

    return pidfd == -EINVAL ? SYS_INT(pidfd_open, tid, 0L) : pidfd;
}

int sys_copy_fd(pid_t tid, int fd)
{
    const int process = sys_open_thread(tid);
    if (process < 0)
        return process;

    const int copy = SYS_INT(pidfd_getfd, process, fd, 0L);
    SYS(close, process);
    return copy;
}

int sys_shares_pid_namespace(pid_t tid)
{
    char storage[32];
    struct text path = TEXT_IN(storage);
    struct stat own = {0};
    struct stat other = {0};

    text_add(&path, "/proc/%d/ns/pid", tid);

    int result = SYS_INT(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &own, 0L);
    if (result == -ENOENT) /* the kernel has no namespaces */
        return true;
    if (result == 0)
        result = SYS_INT(newfstatat, AT_FDCWD, storage, &other, 0L);
    return result < 0 ? result : own.st_ino == other.st_ino;
}

ssize_t sys_read_text(const char *path, char *text, size_t size)
{
    const int fd = SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;

    const long length = SYS(read, fd, text, size - 1);
    SYS(close, fd);
    text[length > 0 ? length : 0] = '\0';
    return length;
}

int sys_poll(int fd, short events, int timeout_ms)
{
    struct pollfd watched = {.fd = fd, .events = events};
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * (long)NS_PER_MS};
    const int ready = SYS_INT(ppoll, &watched, 1L, timeout_ms < 0 ? NULL : &timeout, NULL, 0L);

    return ready <= 0 ? ready : watched.revents;
}

int sys_map(size_t size, int protection, int flags, int fd, void **address)
{
    const long result = SYS(mmap, NULL, size, (long)protection, (long)flags, (long)fd, 0L);

    if (result < 0)
        return (int)result;
    *address = (void *)result;
    return 0;
}

void *sys_map_memory(size_t size)
{
    void *memory = NULL;

    sys_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, &memory);
    return memory;
}

void sys_unmap(const void *address, size_t size)
{
    SYS(munmap, address, size);
}

size_t sys_page_size(void)
{
    return getauxval(AT_PAGESZ);
}

void sys_populate(const void *address, size_t size)
{
    const uintptr_t before = (uintptr_t)address % sys_page_size();

    sys_inline(SYS_madvise, (long)((uintptr_t)address - before), (long)(size + before),
               MADV_POPULATE_WRITE, 0);
}
