/* Helps the launcher and the supervisor with other processes' files and their own descriptors. */
#include "seccomp/seccomp.h"

#include "support/log.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/socket.h>

struct process_path process_path(pid_t tid, const char *entry)
{
    struct process_path path;
    struct text text = TEXT_IN(path.text);

    text_add(&text, "/proc/%d/%s", tid, entry);
    return path;
}

int process_refuse(pid_t tid, int error)
{
    if (error == ENOENT || error == ESRCH)
        return set_error(ESRCH, "thread %d has gone", tid);
    if (error == EACCES || error == EPERM)
        return log_error(
            EPERM,
            "pfmrun may not look into process %d, which is not dumpable: make its file "
            "readable, and drop any PR_SET_DUMPABLE",
            tid);
    return own_fd_refuse(error, "pfmrun's look into a program");
}

void process_open_link(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        fail_with(errno, "a socket pair cannot be made");
    for (size_t i = 0; i < 2; i++)
        ends[i] = own_fd_adopt(ends[i]);
}

void process_silence(int fd)
{
    const int nowhere = open("/dev/null", O_RDWR);

    if (nowhere >= 0 && nowhere != fd) {
        dup2(nowhere, fd);
        close(nowhere);
    }
}

void process_drop_descriptors(const int *kept)
{
    for (unsigned first = STDERR_FILENO + 1, next = 0; next != UINT_MAX; first = next + 1) {
        next = UINT_MAX;
        for (const int *each = kept; *each >= 0; each++)
            next = (unsigned)*each >= first && (unsigned)*each < next ? (unsigned)*each : next;
        SYS(close_range, first, next - 1, 0); /* an empty range is refused, which does no harm */
    }
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        process_silence(STDERR_FILENO);
    process_silence(STDOUT_FILENO);
    process_silence(STDIN_FILENO);
}
