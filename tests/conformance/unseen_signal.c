/* A program sees no signal that it did not ask for, and its own as it has set that up. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define ROUNDS     20
#define STACK_SIZE ((size_t)256 << 10)

CASE(a_program_that_asked_for_no_signal_finds_none_on_a_signalfd)
{
    struct signalfd_siginfo taken;
    sigset_t all;

    sigfillset(&all);
    assert_ok(sigprocmask(SIG_BLOCK, &all, NULL));

    const int signals = (int)assert_ok(signalfd(-1, &all, SFD_NONBLOCK));
    const int fd = notifying_context(gettid(), 0);
    for (int round = 0; round < 3; round++) {
        sleep_ms(10); /* the ring turns quiet */
        cause(EVENT_A, SCENE_PERIOD);
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    assert_errno(read(signals, &taken, sizeof(taken)), EAGAIN);

    /* The engine's own signal, if somebody else sends it, is the program's. */
    assert_ok(kill(getpid(), SIGURG));
    cause(EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(read(signals, &taken, sizeof(taken)), sizeof(taken));
    assert_int_equal(taken.ssi_signo, SIGURG);
    close(fd);
    close(signals);
}

static void overflow_and_sleep(void *unused)
{
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        cause(EVENT_A, SCENE_PERIOD);
        assert_ok(usleep(2000));
    }
}

CASE(a_sampled_threads_sleeps_are_not_interrupted)
{
    for (int i = 0; i < 2; i++) {
        struct worker worker = worker_thread();
        const int fd = notifying_context(worker.tid, i == 0 ? 0 : PFM_FL_NOTIFY_BLOCK);

        worker_begin_call(&worker, overflow_and_sleep, NULL);
        while (!worker_is_done(&worker)) {
            if (has_message(fd)) {
                next_message(fd, PFM_MSG_OVFL);
                assert_ok(pfm_restart(fd));
            }
            sleep_ms(1);
        }
        worker_await(&worker);
        close(fd);
        worker_end(&worker);
    }
}

static void work_on_fiber(void)
{
    cause(EVENT_A, 200 * SCENE_PERIOD);
}

/* A signal's frame alone is larger than what is left for the work here. */
CASE(sampling_with_no_signal_puts_nothing_on_the_programs_stack)
{
    static char stack[STACK_SIZE];
    static ucontext_t home, fiber;
    const struct sampler sampler = new_sampler(0, 1000, 0);
    pfarg_pmd_t random = sampling_pmd(0, SCENE_PERIOD);

    random.reg_flags |= PFM_REGFL_RANDOM;
    random.reg_random_mask = 3;
    program(sampler.fd, EVENT_A, random);
    load_and_start(sampler.fd, gettid());
    assert_ok(getcontext(&fiber));
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    fiber.uc_link = &home;
    makecontext(&fiber, work_on_fiber, 0);
    assert_ok(swapcontext(&home, &fiber));
    assert_true(samples_in(&sampler) >= 150);
    for (size_t i = 0; i < sizeof(stack) - 512; i++)
        assert_int_equal(stack[i], 0);
    close_sampler(&sampler);
}

static int context;
static atomic_uint handled, passed_on;
static char *_Atomic handler_stack;
static struct sigaction previous;

static void restart(int signal, siginfo_t *info, void *interrupted)
{
    (void)interrupted;
    assert_int_equal(info->si_signo, signal);
    assert_int_equal(info->si_code, POLL_IN);
    assert_int_equal(info->si_fd, context);
    handler_stack = __builtin_frame_address(0);
    assert_true(has_message(context));
    next_message(context, PFM_MSG_OVFL);
    assert_ok(pfm_restart(context));
    handled++;
}

static void install(int signal, void (*handler)(int, siginfo_t *, void *), unsigned flags)
{
    const struct sigaction action = {.sa_sigaction = handler,
                                     .sa_flags = (int)(flags | SA_SIGINFO | SA_RESTART)};

    assert_ok(sigaction(signal, &action, &previous));
}

static void start_with(int signal, void (*handler)(int, siginfo_t *, void *), unsigned flags)
{
    context = new_context(0);
    handled = 0;
    program_sampler(context, 0, EVENT_A, SCENE_PERIOD);
    program_counter(context, 1, EVENT_A);
    install(signal, handler, flags);
    request_signal(context, getpid(), signal);
    load_and_start(context, gettid());
}

static void assert_overflows_are_handled(void)
{
    const unsigned before = handled;
    const uint64_t events = pmd_value(context, 1);

    cause(EVENT_A, ROUNDS * SCENE_PERIOD);
    assert_int_equal(pmd_value(context, 1) - events, ROUNDS * SCENE_PERIOD);
    assert_int_equal(handled - before, ROUNDS);
}

CASE(a_handler_runs_on_the_stack_that_the_program_chose)
{
    static char stack[STACK_SIZE];
    stack_t before;

    assert_ok(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, &before));
    start_with(SIGIO, restart, SA_ONSTACK);
    assert_overflows_are_handled();
    assert_in_range((uintptr_t)handler_stack, (uintptr_t)stack, (uintptr_t)stack + sizeof(stack));
    install(SIGIO, restart, 0);
    assert_overflows_are_handled();
    assert_true((uintptr_t)handler_stack - (uintptr_t)stack > sizeof(stack));
    assert_ok(sigaltstack(&before, NULL));
    close(context);
}

CASE(a_real_time_signal_comes_once_for_each_message)
{
    start_with(SIGRTMIN + 2, restart, 0);
    assert_overflows_are_handled();
    close(context);
}

static void pass_on(int signal, siginfo_t *info, void *interrupted)
{
    passed_on++;
    previous.sa_sigaction(signal, info, interrupted);
}

CASE(a_second_handler_is_given_the_first_and_can_call_it)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    install(SIGIO, pass_on, 0);
    assert_true(previous.sa_sigaction == restart);
    assert_overflows_are_handled();
    assert_int_equal(passed_on, ROUNDS);
    close(context);
}

static void reinstall_and_restart(int signal, siginfo_t *info, void *interrupted)
{
    install(signal, reinstall_and_restart, SA_RESETHAND);
    assert_true(previous.sa_handler == SIG_DFL);
    restart(signal, info, interrupted);
}

CASE(a_one_shot_handler_that_installs_itself_again_misses_nothing)
{
    start_with(SIGIO, reinstall_and_restart, SA_RESETHAND);
    assert_overflows_are_handled();
    close(context);
}

CASE(a_handler_may_become_a_one_shot_handler_and_a_lasting_one_again)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    install(SIGIO, reinstall_and_restart, SA_RESETHAND);
    assert_overflows_are_handled();
    install(SIGIO, restart, 0);
    assert_overflows_are_handled();
    close(context);
}

CASE(a_signal_that_is_given_up_does_not_come_again)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    assert_ok(fcntl(context, F_SETFL, 0));
    assert_true(signal(SIGIO, SIG_DFL) != SIG_ERR);
    cause(EVENT_A, 3 * SCENE_PERIOD);
    next_message(context, PFM_MSG_OVFL);
    assert_ok(pfm_restart(context));
    assert_no_message(context);
    close(context);
}

CASE(a_program_that_turns_to_polling_gets_no_further_signal)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    assert_ok(fcntl(context, F_SETFL, 0));
    cause(EVENT_A, SCENE_PERIOD);
    next_message(context, PFM_MSG_OVFL);
    assert_int_equal(handled, ROUNDS);
    close(context);
}

CASE(the_same_signal_from_another_sender_reaches_the_handler)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    record_signal(SIGIO);
    assert_ok(raise(SIGIO));
    assert_int_equal(signals_seen.count, 1);
    assert_int_equal(signals_seen.code, SI_TKILL);
    close(context);
}

static void mask(int how, int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    assert_ok(sigprocmask(how, &set, NULL));
}

CASE(a_signal_that_is_blocked_for_a_while_comes_when_it_is_unblocked)
{
    for (int i = 0; i < 2; i++) {
        const int signal = i == 0 ? SIGIO : SIGRTMIN;

        start_with(signal, restart, 0);
        mask(SIG_BLOCK, signal);
        cause(EVENT_A, SCENE_PERIOD + 3);
        mask(SIG_UNBLOCK, signal);
        WAIT_UNTIL(handled == 1);
        assert_overflows_are_handled();
        close(context);
    }
}

CASE(a_signal_that_is_blocked_later_and_waited_for_names_the_context)
{
    const int signals[] = {SIGIO, SIGRTMIN + 1};

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        siginfo_t info;
        sigset_t waited;

        sigemptyset(&waited);
        sigaddset(&waited, signals[i]);
        start_with(signals[i], restart, 0);
        assert_overflows_are_handled();
        assert_ok(sigprocmask(SIG_BLOCK, &waited, NULL));
        for (int round = 0; round < 3; round++) {
            cause(EVENT_A, SCENE_PERIOD);
            assert_int_equal(sigwaitinfo(&waited, &info), signals[i]);
            assert_int_equal(info.si_fd, context);
            assert_true(has_message(context));
            next_message(context, PFM_MSG_OVFL);
            assert_ok(pfm_restart(context));
        }
        assert_errno(sigtimedwait(&waited, &info, &(struct timespec){0}), EAGAIN);
        close(context);
        assert_ok(sigprocmask(SIG_UNBLOCK, &waited, NULL));
    }
}

/* After a few overflows the wrapper stands in for the descriptor's own signal. */
CASE(a_descriptor_keeps_its_owner_through_many_overflows)
{
    struct f_owner_ex owner;

    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    assert_ok(fcntl(context, F_GETOWN_EX, &owner));
    assert_int_equal(owner.pid, getpid());
    assert_overflows_are_handled();
    request_signal(context, getpid(), SIGIO);
    assert_overflows_are_handled();
    assert_ok(syscall(SYS_fcntl, context, F_SETOWN, getpid())); /* unseen by the hooks */
    assert_overflows_are_handled();
    install(SIGRTMIN + 2, restart, 0);
    assert_ok(fcntl(context, F_SETSIG, SIGRTMIN + 2));
    assert_true(signal(SIGIO, SIG_DFL) != SIG_ERR);
    assert_overflows_are_handled();
    close(context);
}

static void find_parent_as_owner(void *unused)
{
    (void)unused;
    assert_int_equal(fcntl(context, F_GETOWN), getppid());
}

CASE(a_child_finds_the_owner_of_a_descriptor_that_has_had_many_overflows)
{
    start_with(SIGIO, restart, 0);
    assert_overflows_are_handled();
    assert_child_succeeds(child_start(find_parent_as_owner, NULL));
    assert_overflows_are_handled();
    close(context);
}

/* The workload keeps signals away from its writes on arm64, and this case does not. */
CASE(differs_a_write_that_a_handler_has_made_count_twice_is_refused)
{
    need_engine_inside("the handler runs later than the write");
    start_with(SIGIO, restart, 0);
    for (int i = 0; i < 3 * SCENE_PERIOD; i++)
        *(volatile char *)WATCHED_ADDRESS = 1;
    assert_ok(pfm_stop(context));
#ifdef __aarch64__
    assert_errno(pfm_read_pmds(context, &(pfarg_pmd_t){.reg_num = 1}, 1), EINVAL);
#else
    assert_int_equal(pmd_value(context, 1), 3 * SCENE_PERIOD);
#endif
    close(context);
}

static sigset_t mask_in_handler;

static void note_mask_and_restart(int signal, siginfo_t *info, void *interrupted)
{
    assert_ok(sigprocmask(SIG_BLOCK, NULL, &mask_in_handler));
    restart(signal, info, interrupted);
}

CASE(a_handler_runs_with_the_mask_that_the_program_chose)
{
    struct sigaction action = {.sa_sigaction = note_mask_and_restart, .sa_flags = SA_SIGINFO};
    struct sigaction shown;

    start_with(SIGIO, restart, 0);
    sigaddset(&action.sa_mask, SIGUSR1);
    assert_ok(sigaction(SIGIO, &action, NULL));
    mask(SIG_BLOCK, SIGUSR2);
    assert_overflows_are_handled();
    mask(SIG_UNBLOCK, SIGUSR2);
    assert_ok(sigaction(SIGIO, NULL, &shown));
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        assert_int_equal(sigismember(&mask_in_handler, signal) == 1,
                         signal == SIGIO || signal == SIGUSR1 || signal == SIGUSR2);
        assert_int_equal(sigismember(&shown.sa_mask, signal) == 1, signal == SIGUSR1);
    }
    close(context);
}
