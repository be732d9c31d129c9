/* Observes pfm_load_context, on threads and on CPUs. */
#include "transcript.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>

static _Atomic pid_t sibling;

static void *idle(void *unused)
{
    sibling = gettid();
    AWAIT(sibling == 0);
    return unused;
}

static void try_target(const char *what, int fd, pid_t target)
{
    say_result(what, load(fd, target));
    call_on(UNLOAD, fd);
}

static void targets(int fd)
{
    pthread_t thread;

    try_target("pid 0", fd, 0);
    try_target("pid -1", fd, -1);
    say_result("no such pid", load(fd, NO_SUCH_PID));
    say_result("no such pid, missing set", load_set(fd, NO_SUCH_PID, 7));

    const pid_t child = traced_worker();
    release(child);
    await_worker_rounds(1);
    try_target("an untraced child", fd, child);
    kill_and_leave_zombie(child);
    try_target("a zombie child", fd, child);
    waitpid(child, NULL, 0);

    pthread_create(&thread, NULL, idle, NULL);
    AWAIT(sibling != 0);
    try_target("a sibling thread", fd, sibling);
    sibling = 0;
    pthread_join(thread, NULL);
}

void observe_loading(void)
{
    int fd = create(0), second = create(0);
    pfarg_load_t junk;

    targets(fd);
    memset(&junk, 0x5a, sizeof(junk));
    junk.load_pid = (uint32_t)gettid();
    junk.load_set = 0;
    say_result("self, no registers, junk in reserved fields", call_with(LOAD, fd, &junk, 0));
    say_result("start with no registers", call_on(START, fd));
    say_result("start, missing set", start_set(fd, 7));
    say_result("loaded, no such pid", load(fd, NO_SUCH_PID));
    say_result("loaded, pid 0", load(fd, 0));
    say_result("loaded, missing set", load_set(fd, gettid(), 7));
    say_result("loaded, NULL", call_on(LOAD, fd));
    say_result("a second context", load(second, gettid()));
    say_result("a second context, missing set", load_set(second, gettid(), 7));

    const pid_t child = traced_worker();
    say_result("loaded, a traced child", load(fd, child));
    say_result("the second context on that child", load(second, child));
    close(second);
    second = create(0);
    say_result("a new context after closing that one", load(second, child));
    kill_and_reap(child);
    close(second);
    close(fd);

    fd = create(PFM_FL_NOTIFY_BLOCK);
    say_result("NOTIFY_BLOCK on self", load(fd, gettid()));
    close(fd);
}

static void move_to_cpu(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof(set), &set);
}

void observe_system_wide(void)
{
    const int fd = create(PFM_FL_SYSTEM_WIDE), second = create(PFM_FL_SYSTEM_WIDE);
    const int per_thread = create(0);

    move_to_cpu(0);
    add_counter(fd, 0, 0);
    add_counter(second, 0, 0);
    say_result("no such CPU", load(fd, NO_SUCH_PID));
    say_result("CPU -1", load(fd, -1));
    try_target("another CPU", fd, 1);
    say_result("missing set", load_set(fd, 0, 7));
    say_result("our CPU", load(fd, 0));
    call_on(START, fd);
    say("sys_sessions_count = %s", text_of(SYSFS "/sys_sessions_count"));
    say_result("again", load(fd, 0));
    say_result("a second on this CPU", load(second, 0));
    try_target("a per-thread one", per_thread, gettid());
    say_result("restart", call_on(RESTART, fd));
    move_to_cpu(1);
    say_result("read from another CPU", try_read(fd, 0, 0));
    say_result("query from another CPU", try_query(fd, 0));
    try_target("a second on the other CPU", second, 1);
    move_to_cpu(0);
    call_on(UNLOAD, fd);
}
