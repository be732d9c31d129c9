/* A context works in any process that comes to hold its descriptor. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PASSED_FD 100

/* The other cases start this program again to run this one, with the context at PASSED_FD. */
CASE(a_new_program_reads_a_context_that_it_was_given)
{
    const bool is_given = fcntl(PASSED_FD, F_GETFD) >= 0;

    if (is_given)
        assert_int_equal(pmd_value(PASSED_FD, 0), 3);
    else
        assert_errno(pfm_stop(PASSED_FD), EBADF);
}

static char program_path[PATH_MAX];
static char *const READER[] = {program_path, "--in-case",
                               "a_new_program_reads_a_context_that_it_was_given", NULL};

/* The context only counts, so no service thread has been needed yet. */
static void pass_on_by(void (*run_reader)(void))
{
    const int fd = counting_context(gettid());

    cause(EVENT_A, 3);
    assert_ok(readlink("/proc/self/exe", program_path, sizeof(program_path) - 1));
    assert_ok(dup2(fd, PASSED_FD));
    run_reader();
    close(PASSED_FD);
    close(fd);
}

static void spawn_reader(void)
{
    pid_t child = 0;

    assert_int_equal(posix_spawn(&child, program_path, NULL, NULL, READER, environ), 0);
    assert_child_succeeds(child);
}

CASE(a_context_is_passed_on_by_posix_spawn)
{
    pass_on_by(spawn_reader);
}

static void vfork_reader(void)
{
    const pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

    if (child == 0) {
        execv(program_path, READER);
        _exit(127);
    }
    assert_child_succeeds(child);
}

CASE(a_context_is_passed_on_by_vfork)
{
    pass_on_by(vfork_reader);
}

static int read_passed_context(void *unused)
{
    (void)unused;
    return pmd_value(PASSED_FD, 0) != 3;
}

static void clone_reader(void)
{
    static _Alignas(16) char stack[256 << 10];

    assert_child_succeeds(
        (pid_t)assert_ok(clone(read_passed_context, stack + sizeof(stack), SIGCHLD, NULL)));
}

CASE(a_context_is_passed_on_by_clone)
{
    pass_on_by(clone_reader);
}

static void run_reader_in_shell(void)
{
    char command[2 * PATH_MAX];

    snprintf(command, sizeof(command), "'%s' %s %s", READER[0], READER[1], READER[2]);
    assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
}

CASE(a_context_is_passed_on_by_system)
{
    pass_on_by(run_reader_in_shell);
}

/* Sends the descriptor, or with -1 receives one. */
static int exchange(int socket, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);

    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    assert_int_equal(fd >= 0 ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0), 1);
    memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    return fd;
}

static void receive_and_read(void *socket)
{
    assert_int_equal(pmd_value(exchange(*(int *)socket, -1), 0), 3);
}

CASE(a_context_is_passed_on_over_a_socket)
{
    int ends[2];

    need_breakpoints();
    assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));

    const pid_t child = child_start(receive_and_read, &ends[1]);
    const int fd = counting_context(gettid());
    cause(EVENT_A, 3);
    exchange(ends[0], fd);
    assert_child_succeeds(child);
    close(fd);
    close(ends[0]);
    close(ends[1]);
}
