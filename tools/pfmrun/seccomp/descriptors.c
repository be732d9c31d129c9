#include "seccomp/descriptors.h"

#include "status.h"

#include "support/own_fd.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/socket.h>

void open_link(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        fail_with(errno, "a socket pair cannot be made");
    for (size_t i = 0; i < 2; i++)
        ends[i] = own_fd_adopt(ends[i], OWN_FD_CLOSE_ON_EXEC);
}

void silence_descriptor(int fd)
{
    const int nowhere = open("/dev/null", O_RDWR);

    if (nowhere >= 0 && nowhere != fd) {
        dup2(nowhere, fd);
        close(nowhere);
    }
}

void drop_inherited_descriptors(int kept, int also_kept)
{
    const int low = kept < also_kept ? kept : also_kept;
    const int high = kept < also_kept ? also_kept : kept;

    /* An empty range is refused, which does no harm. */
    SYS(close_range, STDERR_FILENO + 1, low - 1, 0);
    SYS(close_range, low + 1, high - 1, 0);
    SYS(close_range, high + 1, ~0U, 0);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        silence_descriptor(STDERR_FILENO);
    silence_descriptor(STDOUT_FILENO);
    silence_descriptor(STDIN_FILENO);
}
