/* Orders of events that a storm meets only now and then, each brought about on purpose. */
#include "stress.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static int context;
static atomic_int helper_tid;
static atomic_uint calls_made;

static void call_in_handler(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)info;
    (void)interrupted;
    set_info(context, 0);
    calls_made++;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void *fork_once(void *unused)
{
    helper_tid = gettid();
    assert_child_succeeds(child_start(do_nothing, unused));
    return NULL;
}

static pthread_t forker;

/* Runs under the lock on libc's list of streams, which fork takes just as it takes malloc's. */
static ssize_t interrupt_while_another_forks(void *cookie, const char *data, size_t size)
{
    (void)cookie;
    (void)data;
    assert_int_equal(pthread_create(&forker, NULL, fork_once, NULL), 0);
    WAIT_UNTIL(helper_tid != 0 && (thread_state(helper_tid) == 'S' || !thread_state(helper_tid)));
    raise(SIGUSR1);
    return (ssize_t)size;
}

CASE(a_handler_under_a_libc_lock_does_not_wait_for_a_fork)
{
    if (UNDER_TSAN)
        skip_because("a sanitizer's runtime holds locks of its own across fork");

    FILE *stream =
        fopencookie(NULL, "w", (cookie_io_functions_t){.write = interrupt_while_another_forks});

    context = new_context(0);
    handle_signal(SIGUSR1, call_in_handler);
    fputc('x', stream);
    fflush(NULL);
    pthread_join(forker, NULL);
    assert_int_equal(calls_made, 1);
    fclose(stream);
    close(context);
}

static void call_many_times(int signal, siginfo_t *info, void *interrupted)
{
    for (int i = 0; i < 2000; i++)
        call_in_handler(signal, info, interrupted);
}

static void *wait_for_signals(void *unused)
{
    helper_tid = gettid();
    for (;;)
        pause();
    return unused;
}

/* A handler that interrupts a cancellation point can be cancelled at any instruction. */
CASE(a_thread_cancelled_in_its_handler_leaves_the_engine_usable)
{
    struct dice dice = dice_for(0);

    if (IS_SANITIZED)
        skip_because("a sanitizer's runtime cannot be cancelled at any instruction");
    context = counting_context(gettid());
    handle_signal(SIGUSR1, call_many_times);
    for (unsigned left = stress_size(30, 1000); left > 0; left--) {
        pthread_t thread;
        helper_tid = 0;
        calls_made = 0;
        assert_int_equal(pthread_create(&thread, NULL, wait_for_signals, NULL), 0);
        WAIT_UNTIL(helper_tid != 0 && thread_state(helper_tid) == 'S');
        pthread_kill(thread, SIGUSR1);
        while (calls_made == 0)
            sleep_us(roll(&dice, 1, 100));
        pthread_cancel(thread);
        pthread_join(thread, NULL);
        set_info(context, 0);
    }
    close(context);
}

static void *restart_until_the_end(void *unused)
{
    pfarg_msg_t message;

    while (assert_ok(read(context, &message, sizeof(message))) && message.type != PFM_MSG_END) {
        pfm_restart(context); /* fails once the target has been killed */
        calls_made++;
    }
    return unused;
}

/* The stranger's SIGSTOP waits behind ours, and its SIGCONT comes as we release the target. */
CASE_WITH(a_strangers_stop_and_continue_leave_a_blocking_target_running, .seconds = 120,
          .may_leak = UNDER_TSAN)
{
    const struct worker worker = worker_process();
    struct dice dice = dice_for(0);
    pthread_t monitor;

    context = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);
    assert_int_equal(pthread_create(&monitor, NULL, restart_until_the_end, NULL), 0);
    worker_begin(&worker, EVENT_A, UINT64_MAX);
    for (unsigned left = stress_size(300, 5000); left > 0; left--) {
        assert_ok(kill(worker.tid, SIGSTOP));
        sleep_us(roll(&dice, 0, 200));
        assert_ok(kill(worker.tid, SIGCONT));

        const unsigned before = calls_made;
        WAIT_UNTIL(calls_made > before + 2);
    }
    assert_ok(kill(worker.tid, SIGKILL));
    pthread_join(monitor, NULL);
    assert_ok(waitpid(worker.tid, NULL, 0));
    close(worker.socket);
    close(context);
}

/* F_SETOWN alone names the whole process, of which any thread may be given the signal. */
CASE_WITH(the_signal_finds_its_thread_after_a_call_on_a_closed_copy, .may_leak = UNDER_TSAN)
{
    const int fd = notifying_context(gettid(), 0);
    const int copy = (int)assert_ok(dup(fd));
    struct f_owner_ex owner;

    record_signal(SIGIO);
    request_signal(fd, gettid(), SIGIO);
    pmd_value(copy, 1);
    close(copy);
    cause(EVENT_A, SCENE_PERIOD);
    WAIT_UNTIL(signals_seen.count == 1);
    assert_ok(fcntl(fd, F_GETOWN_EX, &owner));
    assert_int_equal(owner.type, F_OWNER_TID);
    close(fd);
}

static _Thread_local void (*volatile before_system_call)(void);

/* The library makes its system calls through this, so a case can act between any two of them. */
__attribute__((no_sanitize("address", "thread"))) long syscall(long number, ...)
{
    static long (*next)(long, ...);
    void (*act)(void) = before_system_call;
    long words[6];
    va_list list;

    if (next == NULL)
        *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(list, long);
    va_end(list);
    if (act != NULL) {
        before_system_call = NULL;
        act();
        before_system_call = act;
    }
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static struct dice meddling;
static int passing = -1;
static unsigned meddlings;

/* As another thread might: closes its descriptor, and may open a copy or something else. */
static void meddle(void)
{
    const unsigned choice = roll(&meddling, 0, 7);

    if (choice > 2)
        return;
    meddlings++;
    if (passing >= 0)
        syscall(SYS_close, passing);
    passing = choice == 0   ? -1
              : choice == 1 ? (int)syscall(SYS_dup, context)
                            : (int)syscall(SYS_eventfd2, 0L, 0L);
}

CASE_WITH(the_signal_finds_its_thread_whenever_the_latest_copy_is_closed, .seconds = 120)
{
    if (UNDER_TSAN)
        skip_because("this sanitizer's runtime puts off the handler that sends the message");

    const int first = notifying_context(gettid(), 0);
    const unsigned rounds = stress_size(300, 20000);

    /* Above the copies, so that a search meets them first. */
    context = (int)assert_ok(fcntl(first, F_DUPFD, 100));
    close(first);
    record_signal(SIGIO);
    request_signal(context, gettid(), 0);
    meddling = dice_for(0);
    for (unsigned round = 0; round < rounds; round++) {
        const int copy = passing = (int)assert_ok(dup(context));
        struct f_owner_ex owner;

        assert_ok(syscall(SYS_fcntl, context, F_SETOWN, gettid())); /* unseen by the hooks */
        set_info(copy, 0);
        before_system_call = meddle;
        cause(EVENT_A, SCENE_PERIOD);
        before_system_call = NULL;
        next_message(context, PFM_MSG_OVFL);
        assert_ok(fcntl(context, F_GETOWN_EX, &owner));
        assert_int_equal(owner.type, F_OWNER_TID);
        assert_ok(pfm_restart(context));
        if (passing >= 0)
            close(passing);
    }
    assert_true(meddlings > rounds / 10);
    close(context);
}
