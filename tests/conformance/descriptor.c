/* Rules 63 to 69: read, poll, write and signals on a context's descriptor. */
#include "support.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/time.h>

static short polled(int fd, short events)
{
    struct pollfd request = {.fd = fd, .events = events};

    assert_ok(poll(&request, 1, 0));
    return request.revents;
}

/* Queues a message for PMD 0, and then one for PMD 1. */
static int context_with_two_messages(void)
{
    const int fd = notifying_context(gettid(), 0);

    write_pmd(fd, sampling_pmd(1, 3));
    cause(EVENT_A, SCENE_PERIOD);
    assert_ok(pfm_restart(fd));
    cause(EVENT_B, 3);
    assert_ok(pfm_restart(fd));
    return fd;
}

CASE(rule_063_differs_a_short_read_takes_part_of_one_message)
{
    const int fd = context_with_two_messages();
    pfarg_msg_t message;

    assert_int_equal(read(fd, &message, 63), 63);
    assert_int_equal(message.pfm_ovfl_msg.msg_ovfl_pmds[0], BIT(0));
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0], BIT(1));
    assert_ok(fcntl(fd, F_SETFL, O_NONBLOCK));
    assert_errno(read(fd, &message, 63), EAGAIN);
    close(fd);
}

CASE(rule_064_a_read_gives_the_oldest_message_alone)
{
    const int fd = context_with_two_messages();
    pfarg_msg_t messages[2];

    for (unsigned pmd = 0; pmd < 2; pmd++) {
        assert_int_equal(read(fd, messages, sizeof(messages)), 64);
        assert_int_equal(messages[0].pfm_ovfl_msg.msg_ovfl_pmds[0], BIT(pmd));
    }
    close(fd);
}

static void assert_read_waits_for_a_signal(int fd)
{
    const struct itimerval ticking = {{0, 5000}, {0, 5000}};
    const struct itimerval off = {0};
    pfarg_msg_t message;

    record_signal(SIGALRM);
    assert_ok(setitimer(ITIMER_REAL, &ticking, NULL));
    assert_errno(read(fd, &message, sizeof(message)), EINTR);
    assert_ok(setitimer(ITIMER_REAL, &off, NULL));
}

CASE(rule_065_an_empty_queue_is_never_the_end_of_the_file)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);
    pfarg_msg_t message;

    assert_read_waits_for_a_signal(fd);
    load_and_start(fd, worker.tid);
    worker_end(&worker);
    next_message(fd, PFM_MSG_END);
    assert_read_waits_for_a_signal(fd);
    assert_ok(fcntl(fd, F_SETFL, O_NONBLOCK));
    assert_errno(read(fd, &message, sizeof(message)), EAGAIN);
    close(fd);
}

CASE(rule_065_a_blocked_read_is_woken_by_an_overflow)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, 0);
    pfarg_msg_t message;

    worker_begin(&worker, EVENT_CLOCK, 5 * MILLISECOND);
    worker_begin(&worker, EVENT_A, SCENE_PERIOD);
    assert_int_equal(read(fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.type, PFM_MSG_OVFL);
    close(fd);
    worker_end(&worker);
}

CASE(rule_066_a_handler_interrupts_a_blocked_read)
{
    const int fd = notifying_context(gettid(), 0);

    assert_read_waits_for_a_signal(fd);
    close(fd);
}

CASE(rule_067_poll_reports_a_waiting_message_and_no_hang_up)
{
    const short reading = POLLIN | POLLRDNORM | POLLPRI | POLLRDHUP;
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);

    assert_int_equal(polled(fd, reading), 0);
    worker_end(&worker);
    WAIT_UNTIL(has_message(fd));
    assert_int_equal(polled(fd, reading), POLLIN | POLLRDNORM);
    next_message(fd, PFM_MSG_END);
    assert_int_equal(polled(fd, reading), 0);
    close(fd);
}

CASE(rule_067_differs_a_context_polls_as_writable)
{
    const int fd = new_context(0);

    assert_int_equal(polled(fd, POLLIN | POLLOUT), POLLOUT);
    close(fd);
}

CASE(rule_068_the_chosen_signal_carries_the_descriptor)
{
    const int fd = notifying_context(gettid(), 0);

    record_signal(SIGRTMIN + 2);
    request_signal(fd, getpid(), SIGRTMIN + 2);
    cause(EVENT_A, SCENE_PERIOD);
    WAIT_UNTIL(signals_seen.count == 1);
    assert_int_equal(signals_seen.fd, fd);
    assert_int_equal(signals_seen.code, POLL_IN);
    next_message(fd, PFM_MSG_OVFL);
    assert_ok(pfm_restart(fd));
    assert_ok(pfm_unload_context(fd));
    close(fd);
    sleep_ms(5);
    assert_int_equal(signals_seen.count, 1);
}

CASE(rule_069_differs_written_bytes_are_accepted_and_do_no_harm)
{
    static const size_t SIZES[] = {0, 1, 8, 16, 24, 32, 40, 48, 64, 4096};
    static char bytes[4096];
    const int fd = notifying_context(gettid(), 0);

    for (int fill = 0; fill < 3; fill++) {
        memset(bytes, fill - 1, sizeof(bytes));
        for (size_t i = 0; i < COUNT_OF(SIZES); i++)
            assert_int_equal(write(fd, bytes, SIZES[i]), SIZES[i]);
    }
    assert_no_message(fd);
    cause(EVENT_B, 3);
    cause(EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 1), 3);
    close(fd);
}
