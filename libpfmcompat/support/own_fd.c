/* Keeps the library's own descriptors at high numbers, and remembers which numbers those are. */
#include "support/own_fd.h"

#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/select.h>

/* This is the kernel's default ceiling. Higher numbers work, but are not shielded from close(). */
#define TRACKED_FDS (1 << 20)

static _Atomic uint64_t ours[TRACKED_FDS / 64];
static atomic_int highest = -1;
/* The lowest number for the library's descriptors, or 0 until the limit has been read. */
static atomic_int lowest;

static uint64_t descriptor_limit(void)
{
    struct rlimit limit = {0, 0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

static int choose_lowest(void)
{
    const uint64_t half = descriptor_limit() / 2;

    lowest = half > FD_SETSIZE ? FD_SETSIZE : (int)half;
    return lowest;
}

static int move_up(int fd)
{
    const int floor = lowest != 0 ? lowest : choose_lowest();
    int moved = SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, (long)floor);

    if (moved == -EINVAL) /* the program has lowered its limit */
        moved = SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, (long)choose_lowest());
    if (moved < 0 && fd <= STDERR_FILENO)
        moved = SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L);
    if (moved < 0)
        return fd;
    SYS(close, fd);
    return moved;
}

int own_fd_adopt(int fd)
{
    if (fd < 0)
        return fd;
    if (fd < FD_SETSIZE)
        fd = move_up(fd);
    if (fd < TRACKED_FDS) {
        ours[fd / 64] |= UINT64_C(1) << fd % 64;
        int seen = highest;
        while (seen < fd && !atomic_compare_exchange_weak(&highest, &seen, fd)) {
        }
    }
    return fd;
}

void own_fd_close(int *fd)
{
    if (*fd >= 0) {
        if (*fd < TRACKED_FDS)
            ours[*fd / 64] &= ~(UINT64_C(1) << *fd % 64);
        SYS(close, *fd);
    }
    *fd = -1;
}

bool own_fd_is_ours(int fd)
{
    return fd >= 0 && fd < TRACKED_FDS && (ours[fd / 64] >> fd % 64 & 1) != 0;
}

int own_fd_next(int from)
{
    for (int fd = from; fd <= highest; fd = (fd / 64 + 1) * 64) {
        const uint64_t rest = ours[fd / 64] >> fd % 64;
        if (rest != 0)
            return fd + __builtin_ctzll(rest);
    }
    return -1;
}

void own_fd_close_all(void)
{
    for (int fd = own_fd_next(0); fd >= 0; fd = own_fd_next(fd + 1))
        own_fd_close(&(int){fd});
}

int own_fd_refuse(int error, const char *purpose)
{
    if (error == EMFILE)
        return log_error(error,
                         "no descriptor is free for %s: the limit is %lu; raise it with ulimit -n, "
                         "or close contexts",
                         purpose, descriptor_limit());
    if (error == ENFILE)
        return log_error(error, "no descriptor is free for %s: raise the system's fs.file-max",
                         purpose);
    return log_error(error, "the kernel refused %s with %s", purpose, text_errno(error));
}

int own_fd_refuse_watch(int error)
{
    if (error == ENOSPC)
        return log_error(ENOMEM,
                         "no more descriptors can be watched: raise fs.epoll.max_user_watches");
    return own_fd_refuse(error, "watching a descriptor");
}
