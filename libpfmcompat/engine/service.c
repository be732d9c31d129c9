#include "engine/service.h"

#include "engine/counting.h"
#include "engine/lifetime.h"
#include "engine/loading.h"
#include "engine/relay.h"
#include "engine/table.h"
#include "engine/timer.h"
#include "remote/server.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/slab.h"
#include "support/sys.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

/* Programs make and close contexts by the hundred, and should not start a thread for each. */
#define LINGER_NS   (100 * NS_PER_MS)
#define EVENT_BATCH 64
#define TIMER_KEY   0

static int epoll = -1;
static int timer = -1;
static atomic_int service_tid;
static pid_t service_pid;
static uint64_t timer_due; /* 0 while it is not armed */
static uint64_t idle_since;

/* A process ends with its last thread, so after pthread_exit from main ours must watch for that. */
static pthread_key_t main_exit_key;
static bool has_main_exit_key;
static bool main_has_left;

static void note_main_exit(void *unused)
{
    sigset_t mask;

    (void)unused;
    engine_lock(&mask);
    main_has_left = true;
    service_wake_at(sys_now_ns() + LINGER_NS);
    engine_unlock(&mask);
}

static __attribute__((constructor)) void watch_main_exit(void)
{
    if (!has_main_exit_key)
        has_main_exit_key = pthread_key_create(&main_exit_key, note_main_exit) == 0;
    if (has_main_exit_key && gettid() == getpid())
        pthread_setspecific(main_exit_key, &main_exit_key);
}

static bool is_last_thread(void)
{
    struct thread_status main_thread;

    return proc_thread_status(getpid(), &main_thread) == 0 && proc_has_exited(&main_thread) &&
           main_thread.threads <= 2;
}

static int control(int operation, int fd, uint32_t events, uint64_t key)
{
    return SYS_INT(epoll_ctl, epoll, operation, fd,
                   &((struct epoll_event){.events = events, .data.u64 = key}));
}

static uint64_t key_of(const struct context *context, enum service_source source)
{
    return context->id * SOURCE_COUNT + source;
}

static int watch(int fd, uint32_t events, uint64_t key)
{
    const int result = control(EPOLL_CTL_ADD, fd, events, key);

    return result < 0 ? own_fd_refuse_watch(-result) : 0;
}

int service_watch(const struct context *context, enum service_source source, int fd)
{
    return watch(fd, EPOLLIN | EPOLLRDHUP, key_of(context, source));
}

void service_unwatch(int fd)
{
    if (fd >= 0)
        control(EPOLL_CTL_DEL, fd, 0, 0);
}

void service_wake_at(uint64_t time)
{
    if (timer < 0 || (timer_due != 0 && timer_due <= time))
        return;

    const struct itimerspec due = {
        .it_value = {(time_t)(time / NS_PER_S), (long)(time % NS_PER_S)}};
    timer_due = time;
    SYS(timerfd_settime, timer, TFD_TIMER_ABSTIME, &due, NULL);
}

void service_release(void)
{
    if (table_count() > 0)
        return;
    idle_since = sys_now_ns();
    service_wake_at(idle_since + LINGER_NS);
}

static void close_descriptors(void)
{
    own_fd_close(&epoll);
    own_fd_close(&timer);
    timer_due = 0;
    service_tid = 0;
}

/* False if the thread is to end. */
static bool serve_timer(void)
{
    const uint64_t now = sys_now_ns();

    timer_due = 0;
    timer_expire(now);
    if (table_count() == 0 && now >= idle_since + LINGER_NS) {
        close_descriptors();
        relay_uninstall();
        slab_clear();
        return false;
    }
    if (table_count() == 0)
        service_wake_at(idle_since + LINGER_NS);
    if (!main_has_left)
        return true;
    service_wake_at(now + LINGER_NS);
    return !is_last_thread();
}

/* True if a request has been taken, to be answered without the lock. */
static bool serve_context(struct context *context, enum service_source source, uint32_t events,
                          struct remote_request *request)
{
    if (source == SOURCE_TARGET) {
        context_enter(context);
        loading_follow_target(context, events != EPOLLIN || context->target.pidfd >= 0);
        context_leave(context);
        return false;
    }

    const int fd = source == SOURCE_SOCKET ? context->socket : context->watcher;
    if (fd < 0)
        return false;
    if ((events & EPOLLHUP) != 0) {
        if (source == SOURCE_SOCKET)
            lifetime_end(context);
        else
            lifetime_drop_watcher(context);
        return false;
    }
    /* After shutdown() it would be readable for ever. */
    if ((events & EPOLLRDHUP) != 0)
        control(EPOLL_CTL_MOD, fd, 0, key_of(context, source));
    if (!remote_receive(fd, request))
        return false;
    if (source == SOURCE_WATCHER)
        request->caller.fd = -1;
    return true;
}

static bool serve_event(const struct epoll_event *event)
{
    const context_id id = event->data.u64 / SOURCE_COUNT;
    const enum service_source source = (enum service_source)(event->data.u64 % SOURCE_COUNT);
    struct remote_request request;
    bool has_request = false;
    bool goes_on = true;

    engine_lock_blocked();
    struct context *context = table_find_id(id);
    if (event->data.u64 == TIMER_KEY)
        goes_on = serve_timer();
    else if (context != NULL)
        has_request = serve_context(context, source, event->events, &request);
    engine_unlock_blocked();

    if (has_request) {
        const int checked = remote_unpack(&request);
        log_silence_errors(source == SOURCE_WATCHER);
        remote_answer(&request,
                      checked < 0 ? checked : engine_call(id, &request.caller, &request.call));
        log_silence_errors(false);
    }
    return goes_on;
}

static void *serve(void *unused)
{
    const int watched = epoll;
    struct epoll_event events[EVENT_BATCH];

    (void)unused;
    SYS(prctl, PR_SET_NAME, "pfmcompat");
    service_tid = gettid();
    futex_wake(&service_tid, 1);
    for (;;) {
        const long count = SYS(epoll_pwait, watched, events, EVENT_BATCH, -1L, NULL, 0L);
        if (count < 0 && count != -EINTR) {
            log_warn("the program has closed pfmcompat's own descriptors by a raw system call: its "
                     "contexts no longer work; run it with pfmrun --static");
            return NULL;
        }
        for (long i = 0; i < count; i++) {
            if (!serve_event(&events[i]))
                return NULL;
        }
    }
}

static int open_descriptors(void)
{
    epoll = own_fd_adopt(SYS_INT(epoll_create1, EPOLL_CLOEXEC), OWN_FD_CLOSE_ON_EXEC);
    if (epoll < 0)
        return own_fd_refuse(-epoll, "the service thread");
    timer = own_fd_adopt(SYS_INT(timerfd_create, CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                         OWN_FD_CLOSE_ON_EXEC);
    /* Edge-triggered, so that it need never be read. */
    return timer < 0 ? own_fd_refuse(-timer, "the service thread")
                     : watch(timer, EPOLLIN | EPOLLET, TIMER_KEY);
}

pid_t service_start(void)
{
    if (service_tid != 0)
        return service_tid;

    pthread_t thread = 0;
    int result = open_descriptors();
    if (result == 0 &&
        pthread_create(&thread, NULL, serve, NULL) != 0) /* it inherits our full mask */
        result =
            log_error(ENOMEM, "the service thread cannot be started: raise ulimit -u or -v, or "
                              "the container's limit on processes");
    if (result < 0) {
        close_descriptors();
        return result;
    }
    pthread_detach(thread);
    service_pid = getpid();
    while (service_tid == 0)
        futex_wait(&service_tid, 0);
    watch_main_exit();
    if (main_has_left)
        service_wake_at(sys_now_ns() + LINGER_NS);
    return service_tid;
}

pid_t service_thread(void)
{
    return service_tid;
}

pid_t service_process(void)
{
    return service_pid;
}

void service_forget(void)
{
    epoll = timer = -1;
    close_descriptors();
    main_has_left = false;
}
