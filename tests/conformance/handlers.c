/* What a signal handler may do, and overflows in a thread that takes or blocks signals. */
#include "frontends.h"
#include "support.h"

#include <pthread.h>
#include <sys/time.h>

static sigjmp_buf way_out;
static int shared_context;

static void jump_out(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)info;
    (void)interrupted;
    siglongjmp(way_out, 1);
}

CASE(an_overflow_handler_may_leave_by_longjmp)
{
    const int fd = notifying_context(gettid(), 0);

    handle_signal(SIGIO, jump_out);
    request_signal(fd, getpid(), 0);
    for (volatile int round = 0; round < 20; round++) {
        if (sigsetjmp(way_out, 1) == 0) {
            cause(EVENT_A, SCENE_PERIOD);
            /* Behind seccomp the signal comes a little later. */
            assert_false(frontend()->inside);
            WAIT_UNTIL(false);
        }
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
}

static void call_everything(void)
{
    write_pmc(shared_context, 0, 0, pmc_counting(EVENT_A));
    write_pmd(shared_context, (pfarg_pmd_t){.reg_value = BIT(40)});
    assert_int_equal(pmd_value(shared_context, 0), BIT(40));
    set_info(shared_context, 0);
    assert_ok(pfm_stop(shared_context));
    assert_ok(pfm_start(shared_context, NULL));
}

static void call_and_jump_out(int signal, siginfo_t *info, void *interrupted)
{
    call_everything();
    jump_out(signal, info, interrupted);
}

CASE(a_handler_may_interrupt_any_call_make_its_own_and_jump_out)
{
    shared_context = counting_context(gettid());
    handle_signal(SIGALRM, call_and_jump_out);
    for (volatile int round = 0; round < 300; round++) {
        if (sigsetjmp(way_out, 1) != 0)
            continue;
        assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + round}}, NULL));
        for (;;)
            call_everything();
    }
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(shared_context, 0), BIT(40) + 3);
    close(shared_context);
}

static volatile sig_atomic_t has_reloaded;

static void reload_with_another_event(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)interrupted;
    assert_ok(pfm_unload_context(info->si_fd));
    program_counter(info->si_fd, 0, EVENT_C);
    load_and_start(info->si_fd, gettid());
    has_reloaded = true;
}

CASE(an_overflow_handler_may_reprogram_and_reload_its_context)
{
    const int fd = notifying_context(gettid(), 0);

    handle_signal(SIGIO, reload_with_another_event);
    request_signal(fd, getpid(), SIGIO);
    cause(EVENT_A, SCENE_PERIOD);
    if (!frontend()->inside)
        WAIT_UNTIL(has_reloaded);
    cause(EVENT_C, 6);
    assert_int_equal(pmd_value(fd, 0), 6);
    close(fd);
}

CASE(a_handler_sees_the_address_that_overflowed)
{
    need_unmasked_writes();
    need_engine_inside("the signal comes some instructions after the overflow");
    const int fd = notifying_context(gettid(), 0);

    record_signal(SIGIO);
    request_signal(fd, getpid(), 0);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(signals_seen.count, 1);
    assert_int_equal(signals_seen.ip, next_message(fd, PFM_MSG_OVFL).msg_ovfl_ip);
    close(fd);
}

CASE(an_overflow_is_notified_while_the_thread_blocks_every_signal)
{
    const int fd = notifying_context(gettid(), 0);
    sigset_t all;

    sigfillset(&all);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &all, NULL), 0);
    cause(EVENT_A, 3 * SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
}
