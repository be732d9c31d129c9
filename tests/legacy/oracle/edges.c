/* Observes unusual descriptors and vectors, and the moment of the end message. */
#include "transcript.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void as_standard_input(void)
{
    close(STDIN_FILENO);

    const int fd = create(0);
    say("with standard input closed: descriptor %d, write_pmds %s", fd,
        outcome(write_pmd(fd, PMD(0))));
    close(fd);
    open("/dev/null", O_RDONLY);
}

static void set_vectors(int fd)
{
    pfarg_setinfo_t infos[] = {
        {.set_id = 0}, {.set_id = 1, .set_runs = 7}, {.set_id = 2, .set_runs = 7}};
    pfarg_setdesc_t sets[16] = {{.set_id = 4}, {.set_id = 5, .set_flags = BY_TIME}, {.set_id = 6}};

    create_set(fd, 2, 0, 0);
    say_result("query {good, bad, good}", call_with(QUERY_SETS, fd, infos, 3));
    say("then pmds %#jx, runs %ju %ju", infos[0].set_avail_pmds[0], infos[1].set_runs,
        infos[2].set_runs);
    say_result("create {good, bad, good}", call_with(CREATE_SETS, fd, sets, 3));
    say("then set 4 %s, set 6 %s", outcome(write_pmc(fd, 4, 0, 0)),
        outcome(write_pmc(fd, 6, 0, 0)));
    sets[1] = sets[0];
    say_result("delete the same set twice", call_with(DELETE_SETS, fd, sets, 2));
    load_set(fd, gettid(), 2);
    call_on(UNLOAD, fd);
    say_result("delete the set that was active", delete_set(fd, 2));
    say_result("load", load(fd, gettid()));
    call_on(UNLOAD, fd);
    say_result("delete the only set", delete_set(fd, 0));
    say_result("create it again", create_set(fd, 0, 0, 0));
    say_result("load", load(fd, gettid()));
    call_on(UNLOAD, fd);
}

static void register_vectors(int fd)
{
    pfarg_pmd_t pmds[] = {
        {.reg_value = 1}, {.reg_set = 1, .reg_value = 2}, {.reg_num = 9, .reg_set = 1}};
    pfarg_pmd_t *read_only =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    _Alignas(8) char bytes[200] = {0};

    create_set(fd, 1, BY_OVERFLOW, 0);
    say_result("write {set 0, set 1, bad}", call_with(WRITE_PMDS, fd, pmds, 3));
    say("then %ju %ju", value_of(fd, 0, 0), value_of(fd, 1, 0));
    read_only->reg_num = 9;
    mprotect(read_only, PAGE, PROT_READ);
    say_result("read a bad PMD into a read-only vector", call_with(READ_PMDS, fd, read_only, 1));
    say_result("an unaligned vector", call_with(READ_PMDS, fd, bytes + 1, 1));
    say_result("a bad PMC in a missing set", write_pmc(fd, 9, 9, 0));
}

static void over_a_socket(void)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){&(char){0}, 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    int sockets[2], fd;

    socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets);
    if (fork() == 0) {
        (void)recvmsg(sockets[1], &message, 0);
        memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
        say_result("a descriptor received over a socket", try_read(fd, 0, 0));
        _exit(0);
    }
    fd = create(0);
    write_pmd(fd, PMD(0));
    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    sendmsg(sockets[0], &message, 0);
    wait(NULL);
    close(fd);
}

static void killed_targets(int fd)
{
    pid_t child = traced_worker();

    load(fd, child);
    call_on(UNLOAD, fd);
    kill_and_reap(child);
    nap(100);
    say("unloaded before the target's exit: messages %d", drain(fd));

    child = traced_worker();
    load(fd, child);
    kill_and_reap(child);
    has_message(fd, PATIENCE_MS);
    say("no registers, never started: messages %d", drain(fd));

    child = traced_worker();
    add_counter(fd, 0, 0);
    load(fd, child);
    call_on(START, fd);
    call_on(STOP, fd);
    kill_and_reap(child);
    say("stopped; as soon as wait returns: messages %d", drain(fd));
    say_result("and stop", call_on(STOP, fd));
    drain(fd);

    child = traced_worker();
    load(fd, child);
    call_on(START, fd);
    kill_and_reap(child);
    say_result("started; as soon as wait returns, stop", call_on(STOP, fd));
    take_message(fd);

    child = traced_worker();
    load(fd, child);
    call_on(START, fd);
    kill_and_leave_zombie(child);
    say("the target is a zombie: message %u", take_message(fd).msg_type);
    waitpid(child, NULL, 0);
}

static void *linger(void *unused)
{
    nap(2 * PATIENCE_MS);
    return unused;
}

static void surviving_targets(int fd)
{
    pid_t child = fork_traced();

    if (child == 0) {
        pthread_create(&(pthread_t){0}, NULL, linger, NULL);
        syscall(SYS_exit, 0L);
    }
    start_and_release(fd, child);
    say_whether("the main thread exits and another lives on: a message comes",
                has_message(fd, PATIENCE_MS));
    kill_and_reap(child);
    drain(fd);

    child = fork_traced();
    if (child == 0)
        exec_as("--work-and-sleep", 0);
    start_and_release(fd, child);
    say_whether("the target calls exec: a message comes", has_message(fd, 300));
    kill_and_reap(child);
}

void observe_edges(void)
{
    as_standard_input();

    int fd = create(0);
    say_result("descriptor with junk in its upper half",
               call_with(UNLOAD, (long)((uint64_t)fd | BIT(40)), NULL, 0));
    say_result("a copy from F_DUPFD", call_on(UNLOAD, fcntl(fd, F_DUPFD, 200)));
    set_vectors(fd);
    register_vectors(fd);
    over_a_socket();
    close(fd);

    fd = create(0);
    killed_targets(fd);
    surviving_targets(fd);
    close(fd);

    fd = create_buffered(0, PAGE);
    personality(READ_IMPLIES_EXEC);
    say_result("mmap under READ_IMPLIES_EXEC", map_buffer(fd, PAGE) == MAP_FAILED ? -1 : 0);
}
