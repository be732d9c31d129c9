/* Observes a context's descriptor as a file, and the end message. */
#include "transcript.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/time.h>

static const size_t READ_SIZES[] = {0, 1, 56, 63, 64, 65, 256};
static char bytes[256];

static int poll_events(int fd)
{
    struct pollfd request = {
        .fd = fd, .events = POLLIN | POLLOUT | POLLPRI | POLLRDNORM | POLLWRNORM | POLLRDHUP};

    poll(&request, 1, 0);
    return request.revents;
}

static void as_a_file(int fd)
{
    char path[64], link[100] = "";
    struct stat status;
    struct statfs file_system;

    fstat(fd, &status);
    fstatfs(fd, &file_system);
    say("fstat: mode %o size %ld nlink %d, ours %d", status.st_mode, (long)status.st_size,
        (int)status.st_nlink, status.st_uid == getuid());
    say("fstatfs type = %#x", (unsigned)file_system.f_type);
    say("access mode = %d", fcntl(fd, F_GETFL) & O_ACCMODE);
    say("F_GETOWN = %s, F_GETSIG = %s", outcome(fcntl(fd, F_GETOWN)), outcome(fcntl(fd, F_GETSIG)));
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    if (readlink(path, link, sizeof(link) - 1) > 0)
        say("link in /proc = %.*s", (int)strcspn(link, "0123456789"), link);
    say_result("reopen through /proc", closed(open(path, O_RDONLY)));
    say_result("lseek", (long)lseek(fd, 0, SEEK_SET));
    say_result("ioctl FIONREAD", ioctl(fd, FIONREAD, &(int){0}));
    say_result("ioctl TCGETS", ioctl(fd, TCGETS, bytes));
    say_result("fsync", fsync(fd));
    say_result("ftruncate", ftruncate(fd, 0));
    say_result("flock", flock(fd, LOCK_EX | LOCK_NB));
    say_result("write", write(fd, bytes, 64));
    say_result("write 0 bytes", write(fd, bytes, 0));
    say("poll, empty = %#x", poll_events(fd));
    say_result("epoll_ctl", epoll_ctl(epoll_create(1), EPOLL_CTL_ADD, fd,
                                      &(struct epoll_event){.events = EPOLLIN}));
}

static void with_no_message(int fd)
{
    const struct timeval tick = {.tv_usec = 10000};

    say_result("F_SETFL O_NONBLOCK", fcntl(fd, F_SETFL, O_NONBLOCK));
    for (size_t i = 0; i < COUNT_OF(READ_SIZES); i++)
        say("empty, read %zu = %s", READ_SIZES[i], outcome(read(fd, bytes, READ_SIZES[i])));
    say_result("empty, pread", pread(fd, bytes, 64, 0));
    fcntl(fd, F_SETFL, 0);
    record_signal(SIGALRM, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL);

    const char *interrupted = outcome(read(fd, bytes, 64));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    say("blocked read, a handler runs = %s", interrupted);
}

static void duplicates(int fd)
{
    const int copy = dup(fd);

    write_pmd(copy, PMD(.reg_value = 5));
    close(fd);
    say("through a duplicate, after closing the original = %ju", value_of(copy, 0, 0));
    say_result("the closed original", call_on(STOP, fd));
    dup2(open("/dev/null", O_RDONLY), copy);
    say_result("after dup2 onto it", call_on(UNLOAD, copy));
}

static int after_a_target_ended(int fd)
{
    const pid_t child = traced_worker();

    add_counter(fd, 0, 0);
    load(fd, child);
    kill_and_reap(child);
    has_message(fd, PATIENCE_MS);
    return fd;
}

static void with_one_message(void)
{
    static const pfarg_ovfl_msg_t END = {.msg_type = PFM_MSG_END};
    int fd;

    for (size_t i = 0; i < COUNT_OF(READ_SIZES); i++) {
        fd = after_a_target_ended(create(0));

        const char *result = outcome(read(fd, bytes, READ_SIZES[i]));
        say("one message, read %zu = %s, left %d", READ_SIZES[i], result, drain(fd));
        close(fd);
    }
    fd = after_a_target_ended(create(0));
    say("poll, one message = %#x", poll_events(fd));
    say_result("one message, bad buffer", syscall(SYS_read, (long)fd, BAD_POINTER, 64L));
    say("left %d", drain(fd));
    say("poll after the end = %#x", poll_events(fd));
    fcntl(fd, F_SETFL, O_NONBLOCK);
    say_result("read after the end", read(fd, bytes, 64));
    close(fd);

    fd = after_a_target_ended(create(PFM_FL_OVFL_NO_MSG));

    const pfarg_ovfl_msg_t message = take_message(fd);
    say_whether("OVFL_NO_MSG: the end message is type 2 and zeros",
                changed_words(&message, &END, sizeof(END)) == 0);
    close(fd);

    fd = after_a_target_ended(create(0));
    load(fd, gettid());
    say("messages after loading again = %d", drain(fd));
    close(fd);

    fd = after_a_target_ended(create(0));
    call_on(UNLOAD, fd);
    say("messages after unloading = %d", drain(fd));
}

static void end_signal(int number)
{
    const int fd = create(0);

    record_signal(number, SA_RESTART);
    request_signal(fd, number);
    after_a_target_ended(fd);
    AWAIT(signals.count > 0);
    nap(50);
    say("end signal: %d of %d, code %d, band %#x, our fd %d", signals.count, signals.number,
        signals.code, signals.band, signals.fd == fd);
    signals.count = 0;
    drain(fd);
    nap(50);
    say("signals from reading it = %d", signals.count);
    close(fd);
    nap(50);
    say("signals from closing = %d", signals.count);
}

void observe_descriptor(void)
{
    const int fd = create(0);

    as_a_file(fd);
    with_no_message(fd);
    duplicates(fd);
    with_one_message();
    end_signal(SIGIO);
    end_signal(REAL_TIME_SIGNAL);
}
