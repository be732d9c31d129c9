/* Rights that concern the library inside a program: its variables, its memfd and its socket. */
#include "stress.h"

#include "remote/protocol.h"
#include "support/packet.h"

#include <fcntl.h>
#include <perfmon/pfmcompat.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define NOBODY 65534

/* Each of these would fail the creation, change a result, or write a file. */
CASE_WITH(the_variables_do_nothing_in_a_setuid_program,
          .env = "PFMCOMPAT_MODE=relaxed PFMCOMPAT_PMU=none PFMCOMPAT_MAP=bad LIBPFM_FORCE_PMU=999 "
                 "PFMCOMPAT_USER_ONLY=bad PFMCOMPAT_INTERFACE=bad PFMCOMPAT_LOG=trace "
                 "PFMCOMPAT_LOG_FILE=/dev/null")
{
    if (getauxval(AT_SECURE) == 0) {
        /* The ids with which a setuid-root program starts. */
        if (geteuid() != 0 || setresuid(NOBODY, 0, 0) != 0)
            skip_because("only root can become another user");
        assert_ok(execl("/proc/self/exe", "setuid", "--in-case", __func__, NULL));
    }

    const int fd = new_context(0);
    assert_errno(pfm_restart(fd), EBUSY);
    assert_not_logged("pfm_restart");
    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = 200}, 1), EINVAL);
    assert_logged("has no PMC 200");
    _exit(0); /* LeakSanitizer cannot run in such a process */
}

static int reopen_buffer_file(void)
{
    for (int fd = 0; fd < 2048; fd++) {
        char path[32];
        char target[64] = "";
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "pfmcompat-buffer"))
            return (int)assert_ok(open(path, O_RDWR));
    }
    fail_at(__FILE__, __LINE__, "the buffer has no file");
}

CASE(the_buffers_file_cannot_be_written_or_cut)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    const size_t size = sampler.header->hdr_buf_size;
    const int file = reopen_buffer_file();

    assert_errno(write(file, "x", 1), EPERM);
    assert_errno(ftruncate(file, 0), EPERM);
    assert_errno(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096), EPERM);
    assert_errno(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), EPERM);
    assert_errno(mprotect((void *)pfmc_buffer(sampler.fd), size, PROT_READ | PROT_WRITE), EACCES);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 1);
    close(file);
    close_sampler(&sampler);
}

struct inherited {
    int context;
    int answers[2];
};

static void load_with_the_parents_socket(void *argument)
{
    const struct inherited *inherited = argument;
    const pfarg_load_t load = {.load_pid = (uint32_t)sched_getcpu()};
    const struct wire_request request = {
        .protocol = REMOTE_PROTOCOL, .size = sizeof(load), .op = CALL_LOAD, .tid = getppid()};

    become_unprivileged();

    const int data = (int)assert_ok(memfd_create("call", MFD_ALLOW_SEALING));
    assert_ok(write(data, &load, sizeof(load)));
    assert_ok(fcntl(data, F_ADD_SEALS, F_SEAL_SHRINK));
    assert_int_equal(packet_send(inherited->context, &request, sizeof(request),
                                 (int[PACKET_FDS]){inherited->answers[1], data}),
                     0);
}

/* A socket pair has the credentials of whoever made it, not of whoever sends it. */
CASE(a_child_is_not_taken_for_the_maker_of_a_socket_that_it_sends)
{
    struct wire_answer answer = {.result = -1};

    if (geteuid() != 0)
        skip_because("only root can become another user");
    need_system_wide();

    struct inherited inherited = {.context = new_context(PFM_FL_SYSTEM_WIDE)};
    assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, inherited.answers));
    assert_child_succeeds(child_start(load_with_the_parents_socket, &inherited));
    close(inherited.answers[1]);
    assert_ok(read(inherited.answers[0], &answer, sizeof(answer)));
    assert_true(answer.result < 0);
    assert_errno(pfm_start(inherited.context, NULL), EINVAL);
    close(inherited.answers[0]);
    close(inherited.context);
}
