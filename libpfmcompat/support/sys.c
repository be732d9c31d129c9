#include "support/sys.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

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
