/* Runs the service thread, and keeps the program from noticing it. */
#include "support/loop.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

/* Programs make and close contexts by the hundred, and should not start a thread for each. */
#define LINGER_NS (100 * NS_PER_MS)
/* Nothing tells a thread that it is the last of its process, so the service thread must look. */
#define ALONE_CHECK_MS   250
#define STACK_SIZE       ((size_t)256 << 10)
#define EVENT_BATCH      64
#define HIGHEST_PRIORITY 99

static void (*serve_key)(uint64_t key, uint32_t events);
static size_t stack_size = STACK_SIZE;

static struct {
    int epoll, timer, signals;
    atomic_uint users;
    unsigned suspensions;
    uint64_t timer_due; /* 0 while the timer is not armed */
    uint64_t idle_since;
    bool listens;
    bool is_raised;
} loop = {.epoll = -1, .timer = -1, .signals = -1};
static atomic_int thread;

/* libc takes a thread's thread-local variables out of its stack. */
static int make_room_for_tls(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        stack_size += object->dlpi_phdr[i].p_type == PT_TLS ? object->dlpi_phdr[i].p_memsz : 0;
    return 0;
}

void loop_prepare(void (*serve)(uint64_t key, uint32_t events))
{
    serve_key = serve;
    dl_iterate_phdr(make_room_for_tls, NULL);
}

uint64_t loop_now(void)
{
    struct timespec now = {0};

    sys_inline(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static int control(int operation, int fd, uint32_t events, uint64_t key)
{
    return SYS_INT(epoll_ctl, loop.epoll, operation, fd,
                   &((struct epoll_event){.events = events, .data.u64 = key}));
}

static int watch(int fd, uint32_t events, uint64_t key)
{
    const int result = control(EPOLL_CTL_ADD, fd, events, key);

    return result < 0 ? own_fd_refuse_watch(-result) : 0;
}

int loop_watch(int fd, uint64_t key)
{
    return watch(fd, EPOLLIN | EPOLLRDHUP, key);
}

int loop_watch_changes(int fd, uint64_t key)
{
    return watch(fd, EPOLLIN | EPOLLET, key);
}

void loop_mute(int fd, uint64_t key)
{
    control(EPOLL_CTL_MOD, fd, 0, key);
}

void loop_unwatch(int fd)
{
    if (fd >= 0 && loop.epoll >= 0)
        control(EPOLL_CTL_DEL, fd, 0, 0);
}

bool loop_listen(bool listens)
{
    if (listens && !loop.listens)
        listens = watch(loop.signals, EPOLLIN | EPOLLET, LOOP_KEY_SIGNAL) == 0;
    else if (!listens && loop.listens)
        loop_unwatch(loop.signals);
    loop.listens = listens;
    return listens;
}

void loop_wake_at(uint64_t time)
{
    if (loop.timer < 0 || (loop.timer_due != 0 && loop.timer_due <= time))
        return;

    const struct itimerspec due = {
        .it_value = {(time_t)(time / NS_PER_S), (long)(time % NS_PER_S)}};
    loop.timer_due = time;
    SYS(timerfd_settime, loop.timer, TFD_TIMER_ABSTIME, &due, NULL);
}

static void close_descriptors(void)
{
    own_fd_close(&loop.epoll);
    own_fd_close(&loop.timer);
    own_fd_close(&loop.signals);
    loop.timer_due = 0;
    loop.listens = false;
}

static int open_descriptors(void)
{
    const uint64_t signals = SIGNAL_BIT(LOOP_SIGNAL);
    int result = loop.epoll = own_fd_adopt(SYS_INT(epoll_create1, EPOLL_CLOEXEC));

    if (result >= 0)
        result = loop.timer = own_fd_adopt(SYS_INT(timerfd_create, CLOCK_MONOTONIC, TFD_CLOEXEC));
    if (result >= 0)
        result = loop.signals = own_fd_adopt(
            SYS_INT(signalfd4, -1L, &signals, sizeof(signals), O_CLOEXEC | O_NONBLOCK));
    if (result < 0)
        return own_fd_refuse(-result, "the service thread");
    /* The timer is edge-triggered, so that it need never be read. */
    return watch(loop.timer, EPOLLIN | EPOLLET, LOOP_KEY_TIMER);
}

/* The same signal sent to the whole process is the program's, and stays pending. */
static void take_own_signal(void)
{
    const uint64_t signals = SIGNAL_BIT(LOOP_SIGNAL);
    struct thread_status status;

    if (proc_thread_status(thread, &status) < 0 || (status.thread_pending & signals) != 0)
        SYS(rt_sigtimedwait, &signals, NULL, &(struct timespec){0}, sizeof(signals));
}

/*
 * A main thread that has exited shows no executable, and is still listed among the tasks. No file
 * is opened, since the program may count on getting the lowest descriptor.
 */
static bool is_last_thread(void)
{
    struct stat tasks = {0};
    char byte;

    return SYS(readlinkat, AT_FDCWD, "/proc/self/exe", &byte, 1L) == -ENOENT &&
           SYS(newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0L) == 0 && tasks.st_nlink <= 2 + 2;
}

/* A process has its last thread's status, which the main thread may have set by a raw exit. */
static void *end_with_process(void)
{
    const int status = proc_exit_status(getpid());

    if (status > 0)
        SYS(exit, WEXITSTATUS(status));
    return NULL;
}

/* Returns false if the thread is to end. */
static bool take_timer(void)
{
    engine_lock_blocked();
    const bool is_unused = loop.users == 0 && loop_now() >= loop.idle_since + LINGER_NS;
    const bool ends = is_unused || loop.suspensions > 0;

    loop.timer_due = 0;
    if (loop.users == 0 && ends)
        close_descriptors();
    else if (loop.users == 0)
        loop_wake_at(loop.idle_since + LINGER_NS);
    if (ends)
        thread = 0;
    engine_unlock_blocked();
    return !ends;
}

static void *run(void *unused)
{
    const int epoll = loop.epoll;
    struct epoll_event events[EVENT_BATCH];

    (void)unused;
    SYS(prctl, PR_SET_NAME, "pfmcompat");
    thread = gettid();
    futex_wake(&thread, 1);
    for (uint64_t looked_at = loop_now();;) {
        const long count = SYS(epoll_pwait, epoll, events, EVENT_BATCH, ALONE_CHECK_MS, NULL, 0L);
        if (count < 0 && count != -EINTR) {
            log_warn("the program has closed pfmcompat's own descriptors by a raw system call: its "
                     "contexts no longer work; run it with pfmrun --static");
            return NULL;
        }
        for (long i = 0; i < count; i++) {
            if (events[i].data.u64 == LOOP_KEY_TIMER && !take_timer())
                return is_last_thread() ? end_with_process() : NULL;
            if (events[i].data.u64 == LOOP_KEY_SIGNAL)
                take_own_signal();
            serve_key(events[i].data.u64, events[i].events);
        }
        if (loop_now() - looked_at >= ALONE_CHECK_MS * NS_PER_MS) {
            if (is_last_thread())
                return end_with_process();
            looked_at = loop_now();
        }
    }
}

/* The thread inherits the lock's full signal mask. */
static __attribute__((noinline)) int start_thread(void)
{
    pthread_attr_t attributes;
    pthread_t started = 0;
    cpu_set_t every_cpu;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    const int error = pthread_create(&started, &attributes, run, NULL);
    pthread_attr_destroy(&attributes);
    if (error != 0)
        return log_error(ENOMEM, "the service thread cannot be started: raise ulimit -u or -v, or "
                                 "the container's limit on processes");
    while (thread == 0)
        futex_wait(&thread, 0);

    /* The thread inherits the program's CPUs and policy, under which it might never get to run. */
    memset(&every_cpu, 0xff, sizeof(every_cpu));
    SYS(sched_setaffinity, thread, sizeof(every_cpu), &every_cpu);
    if (SYS(sched_getscheduler, thread) == SCHED_IDLE)
        SYS(sched_setscheduler, thread, SCHED_OTHER, &(struct sched_param){0});
    return 0;
}

static void raise_thread(void)
{
    struct rlimit limit = {0};

    if (SYS(sched_setscheduler, thread, SCHED_FIFO, &(struct sched_param){HIGHEST_PRIORITY}) < 0 &&
        getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur > 0)
        SYS(sched_setscheduler, thread, SCHED_FIFO, &(struct sched_param){(int)limit.rlim_cur});
}

void loop_raise_priority(void)
{
    if (!loop.is_raised && thread != 0)
        raise_thread();
    loop.is_raised = true;
}

int loop_acquire(void)
{
    int result = loop.epoll < 0 ? open_descriptors() : 0;

    if (result == 0 && thread == 0 && loop.suspensions == 0) {
        loop.is_raised = false;
        result = start_thread();
    }
    if (result < 0 && loop.users == 0)
        close_descriptors();
    loop.users += result == 0;
    return result;
}

void loop_release(void)
{
    if (--loop.users > 0)
        return;
    loop.idle_since = loop_now();
    loop_wake_at(loop.idle_since + LINGER_NS);
}

pid_t loop_thread(void)
{
    return thread;
}

unsigned loop_users(void)
{
    return loop.users;
}

void loop_suspend(void)
{
    sigset_t mask;

    engine_lock(&mask);
    const pid_t leaving = thread;
    loop.suspensions++;
    if (leaving != 0)
        loop_wake_at(loop_now());
    engine_unlock(&mask);
    /* The kernel counts a thread until a little after a join would return. */
    while (leaving != 0 && SYS(tgkill, getpid(), leaving, 0L) == 0)
        sys_sleep(50 * NS_PER_US);
}

void loop_resume(void)
{
    if (--loop.suspensions > 0 || loop.epoll < 0 || thread != 0 || start_thread() < 0)
        return;
    if (loop.is_raised)
        raise_thread();
    loop_wake_at(loop_now());
}

void loop_forget(void)
{
    loop = (__typeof__(loop)){.epoll = -1, .timer = -1, .signals = -1};
    thread = 0;
}
