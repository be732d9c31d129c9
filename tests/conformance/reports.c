/* Faults that other counting tools have had, each as an old program would meet it. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/time.h>

#define THREADS 4

static _Thread_local int own_context;
static _Thread_local volatile unsigned own_overflows;

static void read_and_restart(int signal, siginfo_t *info, void *interrupted)
{
    const int saved_errno = errno;
    pfarg_msg_t message;

    (void)signal;
    (void)interrupted;
    assert_int_equal(info->si_fd, own_context);
    assert_int_equal(info->si_code, POLL_IN);
    assert_true(has_message(info->si_fd));
    assert_int_equal(read(info->si_fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.pfm_ovfl_msg.msg_ovfl_tid, gettid());
    assert_ok(pfm_restart(info->si_fd));
    own_overflows++;
    errno = saved_errno;
}

static void begin_sampling_self(void)
{
    own_context = notifying_context(gettid(), 0);
    handle_signal(SIGRTMIN + 2, read_and_restart);
    request_signal(own_context, gettid(), SIGRTMIN + 2);
}

/* An engine outside the program notifies late, but before the thread's next call. */
static void overflow_self(unsigned times)
{
    const unsigned goal = own_overflows + times;

    cause(EVENT_A, (uint64_t)times * SCENE_PERIOD);
    if (!frontend()->inside)
        set_info(own_context, 0);
    assert_int_equal(own_overflows, goal);
}

static void *sample_own_thread(void *use_owner_ex)
{
    const struct f_owner_ex owner = {F_OWNER_TID, gettid()};

    begin_sampling_self();
    if (use_owner_ex != NULL)
        assert_ok(fcntl(own_context, F_SETOWN_EX, &owner));
    overflow_self(1000);
    close(own_context);
    return NULL;
}

static void sample_threads(bool use_owner_ex)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, sample_own_thread, use_owner_ex ? threads : NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Otherwise a call that waits for an engine outside the program can fail with EINTR. */
static void restart_calls_after(int signal)
{
    struct sigaction action;

    assert_ok(sigaction(signal, NULL, &action));
    action.sa_flags |= SA_RESTART;
    assert_ok(sigaction(signal, &action, NULL));
}

CASE(report_01_f_setown_with_a_thread_id_signals_that_thread)
{
    need_breakpoints();
    record_signal(SIGALRM);
    if (!frontend()->inside)
        restart_calls_after(SIGALRM);
    assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
    sample_threads(false);
    assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

CASE(report_02_the_handler_is_given_the_context_and_its_message)
{
    begin_sampling_self();
    overflow_self(1);
    close(own_context);
}

CASE(report_03_no_restart_in_a_handler_is_lost)
{
    need_breakpoints();
    sample_threads(true);
}

CASE(report_04_the_end_message_comes_after_the_last_samples)
{
    for (unsigned room = 3; room <= 4; room++) {
        struct worker worker = worker_process();
        const struct sampler sampler = running_sampler(worker.tid, 0, room);

        worker_cause(&worker, EVENT_A, 35);
        worker_exit(&worker);
        if (room == 3)
            next_message(sampler.fd, PFM_MSG_OVFL);
        next_message(sampler.fd, PFM_MSG_END);
        assert_int_equal(sampler.header->hdr_count, 3);
        worker_reap(&worker);
        assert_int_equal(pmd_value(sampler.fd, 0), room == 3 ? 0 : PERIOD(5));
        assert_no_message(sampler.fd);
        close_sampler(&sampler);
    }
}

static void work_and_exit(void *unused)
{
    (void)unused;
    cause(EVENT_A, 100);
    assert_int_equal(own_overflows, 3);
    exit(0);
}

CASE(report_05_a_childs_exit_leaves_the_parent_sampling)
{
    begin_sampling_self();
    overflow_self(3);
    assert_child_succeeds(child_start(work_and_exit, NULL));
    overflow_self(3);
    close(own_context);
}

static void sample_own_clock(void *close_on_exec)
{
    const int fd = new_context(0);

    record_signal(SIGIO);
    request_signal(fd, getpid(), 0);
    assert_ok(fcntl(fd, F_SETFD, *(bool *)close_on_exec ? FD_CLOEXEC : 0));
    program_sampler(fd, 0, EVENT_CLOCK, 5 * MILLISECOND);
    load_and_start(fd, gettid());
}

CASE(report_06_no_signal_reaches_the_image_after_an_exec)
{
    for (int i = 0; i < 2; i++) {
        bool close_on_exec = i;
        struct worker worker = worker_process();

        worker_call(&worker, sample_own_clock, &close_on_exec);
        worker_exec(&worker);
        worker_cause(&worker, EVENT_CLOCK, 20 * MILLISECOND);
        worker_end(&worker);
    }
}

CASE(report_07_the_overflow_mask_holds_register_numbers)
{
    const int fd = new_context(0);
    const unsigned last =
        63 - (unsigned)__builtin_clzll(set_info(fd, 0).set_avail_pmds[0] & COUNTER_PMDS);

    program_counter(fd, 0, EVENT_B);
    program_sampler(fd, last, EVENT_A, 10);
    load_and_start(fd, gettid());
    cause(EVENT_A, 10);
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0], BIT(last));
    close(fd);
}

CASE(report_08_rewriting_a_counter_rearms_it)
{
    static const uint64_t PERIODS[] = {100, 1};
    const int fd = counting_context(gettid());

    for (size_t i = 0; i < COUNT_OF(PERIODS); i++) {
        write_pmd(fd, sampling_pmd(0, 100));
        cause(EVENT_A, 60);
        write_pmd(fd, sampling_pmd(0, PERIODS[i]));
        cause(EVENT_A, PERIODS[i] - 1);
        assert_int_equal(pmd_value(fd, 0), PERIOD(1));
        assert_no_message(fd);
        cause(EVENT_A, 1);
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
}

CASE(report_09_every_register_that_is_offered_counts)
{
    const int fd = new_context(0);
    const unsigned offered =
        (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmds[0] & COUNTER_PMDS);

    for (unsigned pmd = 0; pmd < offered; pmd++)
        program_counter(fd, pmd, EVENT_A + pmd);
    load_and_start(fd, gettid());
    for (unsigned pmd = 0; pmd < offered; pmd++)
        cause(EVENT_A + pmd, 10 + pmd);
    for (unsigned pmd = 0; pmd < offered; pmd++)
        assert_int_equal(pmd_value(fd, pmd), 10 + pmd);
    close(fd);
}

CASE(report_10_multiplexed_counts_are_raw_and_a_set_that_never_ran_is_zero)
{
    const int fd = new_context(0);
    uint64_t caused = 0;

    for (uint16_t set = 0; set < 3; set++) {
        create_set(fd, set, set == 0 ? PFM_SETFL_TIME_SWITCH : 0, 20 * MILLISECOND);
        program(fd, EVENT_A, (pfarg_pmd_t){.reg_set = set});
    }
    load_and_start(fd, gettid());
    for (; read_pmd(fd, 1, 0).reg_value == 0; caused++)
        cause(EVENT_A, 1);

    /* Each read waits for a switch in progress, so at most one event can fall into its gap. */
    assert_in_range(pmd_value(fd, 0) + read_pmd(fd, 1, 0).reg_value, caused - 1, caused);
    assert_int_equal(read_pmd(fd, 2, 0).reg_value, 0);
    assert_int_equal(set_info(fd, 2).set_act_duration, 0);
    close(fd);
}

static void assert_reads_seven(void *fd)
{
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(*(int *)fd, 0), 7);
}

CASE(report_11_a_read_from_elsewhere_gives_the_monitored_threads_count)
{
    struct worker sibling = worker_thread();
    int fd = counting_context(gettid());

    cause(EVENT_A, 7);
    worker_call(&sibling, assert_reads_seven, &fd);
    assert_child_succeeds(child_start(assert_reads_seven, &fd));
    close(fd);
    worker_end(&sibling);
}

CASE_WITH(report_16_without_a_pmu_an_old_event_is_refused_and_no_clock_stands_in,
          .env = "PFMCOMPAT_MAP=")
{
    pfarg_pmc_t instructions = {.reg_value = 0xc0 | PMC_USER | PMC_ENABLE};
    const int fd = new_context(0);

    need_counting();
    if (has_hardware_pmu()) {
        assert_ok(pfm_write_pmcs(fd, &instructions, 1));
        assert_not_logged("clock");
    } else {
        assert_errno(pfm_write_pmcs(fd, &instructions, 1), EINVAL);
        assert_logged("PMU");
        assert_logged("PFMCOMPAT_MAP");
    }
    close(fd);
}
