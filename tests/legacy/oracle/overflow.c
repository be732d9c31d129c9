/* Observes overflows of a thread that monitors itself with no buffer. */
#include "transcript.h"

#include <pthread.h>

static void mask_and_restart(int fd)
{
    say_result("restart before any overflow", call_on(RESTART, fd));
    work_until_message(fd);
    say_message("message", take_message(fd));

    const pfarg_pmd_t pmd = read_pmd(fd, 0, 0);
    const int more = drain(fd);
    say("masked: wrapped %d, last %jd, swcnt %ju, others count %d, more messages %d",
        pmd.reg_value < 20 * PERIOD, (intmax_t)pmd.reg_last_reset_val, pmd.reg_ovfl_switch_cnt,
        counts(fd, 0, 1), more);
    say_set("masked", fd, 0);
    call_on(START, fd);
    say_whether("start while masked: counts", counts(fd, 0, 1));

    const uint64_t other = value_of(fd, 0, 1);
    say_result("restart", call_on(RESTART, fd));
    say_result("restart again", call_on(RESTART, fd));
    say("restarted: last %jd, the reset PMD's last %#jx, the other went on %d",
        last_reset_of(fd, 0, 0), last_reset_of(fd, 0, 2), value_of(fd, 0, 1) >= other);
    say_set("restarted", fd, 0);
}

static void write_while_masked(int fd)
{
    write_pmd(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    say_set("rewritten", fd, 0);
    overflow_and_drain(fd);
    write_pmd(fd, PMD(NOTIFIES, .reg_value = 123, .reg_long_reset = -800 * PERIOD));
    say("written while masked: value %ju", value_of(fd, 0, 0));
    write_pmd(fd, PMD(.reg_num = 1, .reg_value = BIT(50), .reg_long_reset = 5));
    call_on(STOP, fd);
    say_result("stop, restart", call_on(RESTART, fd));

    const bool goes_on = counts(fd, 0, 1);
    say("then value %jd, the other %#jx, counts %d", (intmax_t)value_of(fd, 0, 0),
        value_of(fd, 0, 1), goes_on);
    call_on(START, fd);
    say_whether("start: counts", counts(fd, 0, 1));
}

static void unload_while_masked(int fd)
{
    write_pmd(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    work_until_message(fd);
    call_on(UNLOAD, fd);
    say("unloaded while masked: wrapped %d, message %d", has_wrapped(fd), has_message(fd, 0));
    say_set("unloaded", fd, 0);
    start_on_self(fd);

    const bool goes_on = counts(fd, 0, 0);
    const char *restart = outcome(call_on(RESTART, fd));
    say("loaded again: messages %d, restart %s, counts %d", drain(fd), restart, goes_on);
    say("last %jd", last_reset_of(fd, 0, 0));
    say_set("loaded again", fd, 0);
}

static void no_reset_and_no_notification(int fd)
{
    write_pmd(fd, PMD(NOTIFIES, .reg_value = -PERIOD));
    overflow_and_drain(fd);
    call_on(RESTART, fd);
    work(10);

    bool goes_on = counts(fd, 0, 0);
    say("long reset 0: last %jd, messages %d, counts %d", last_reset_of(fd, 0, 0), drain(fd),
        goes_on);
    write_pmd(fd, PMD(EVERY(PERIOD)));
    work(10);
    goes_on = counts(fd, 0, 1);
    say("no OVFL_NOTIFY: messages %d, others count %d", drain(fd), goes_on);
    say_result("restart", call_on(RESTART, fd));
    say_set("masked silently", fd, 0);
    write_pmd(fd, PMD(0));
    call_on(STOP, fd);
    call_on(START, fd);
    say_whether("rewrite, stop, start: counts", counts(fd, 0, 1));
}

static void messages(void)
{
    int fd = sampling_self(create(0), PMD(NOTIFIES, ONCE(UINT64_C(1))));
    int restarts = 0;

    say_whether("a period of 1 overflows", work_until_message(fd));
    close(fd);

    fd = create(0);
    add_sampler(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    sampling_self(fd, PMD(.reg_num = 1, NOTIFIES, EVERY(PERIOD)));
    work_until_message(fd);
    say("two at once: pmds %#jx", take_message(fd).msg_ovfl_pmds[0]);
    close(fd);

    fd = sampling_self(create(0), PMD(NOTIFIES, EVERY(PERIOD)));
    for (; restarts < 20; restarts++) {
        work(5);
        if (call_on(RESTART, fd) != 0)
            break;
    }
    call_on(STOP, fd);
    say("never reading: %d restarts, %d messages", restarts, drain(fd));
    close(fd);
}

static void signal_for(bool is_quiet)
{
    const int fd = create(is_quiet ? PFM_FL_OVFL_NO_MSG : 0);

    record_signal(REAL_TIME_SIGNAL, SA_RESTART);
    request_signal(fd, REAL_TIME_SIGNAL);
    sampling_self(fd, PMD(NOTIFIES, ONCE(PERIOD)));
    work(20);
    nap(20);
    say("OVFL_NO_MSG %d: signals %d, code %d, band %#x, our fd %d, messages %d", is_quiet,
        signals.count, signals.code, signals.band, signals.fd == fd, drain(fd));
    say_result("restart", call_on(RESTART, fd));
    close(fd);
}

static void periods(bool is_random)
{
    const uint32_t flags = PFM_REGFL_OVFL_NOTIFY | (is_random ? PFM_REGFL_RANDOM : 0);
    const int fd =
        sampling_self(create(0), PMD(.reg_flags = flags, EVERY(PERIOD), .reg_random_mask = 0xf0f0));
    uint64_t bits = 0, first = 0;
    bool varied = false;

    say("RANDOM %d: first last_reset_val %jd", is_random, last_reset_of(fd, 0, 0));
    for (int i = 0; i < RANDOM_DRAWS; i++) {
        overflow_and_drain(fd);
        call_on(RESTART, fd);

        const uint64_t added = -PERIOD - read_pmd(fd, 0, 0).reg_last_reset_val;
        bits |= added;
        first = i == 0 ? added : first;
        varied |= added != first;
    }
    say("RANDOM %d: bits added to the period %#jx, varied %d", is_random, bits, varied);
    close(fd);
}

static const char *owner_of(uint32_t id)
{
    return id == (uint32_t)getpid() ? "process" : "thread";
}

static void *in_second_thread(void *unused)
{
    int fd = sampling_self(create(0), PMD(NOTIFIES, EVERY(PERIOD)));

    work_until_message(fd);

    const pfarg_ovfl_msg_t message = take_message(fd);
    say("second thread: msg_ovfl_pid is the %s, msg_ovfl_tid the %s",
        owner_of(message.msg_ovfl_pid), owner_of(message.msg_ovfl_tid));
    close(fd);
    fd = create_buffered(0, 200);

    const entry_t *entry = entry_at(map_buffer(fd, 200), 0);
    work_until_message(sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD))));
    say("second thread: entry pid is the thread %d, tgid the process %d",
        entry->pid == (uint32_t)gettid(), entry->tgid == (uint32_t)getpid());
    return unused;
}

void observe_overflow(void)
{
    const int fd = create(0);
    pthread_t thread;

    add_sampler(fd, PMD(NOTIFIES, ONCE(PERIOD), .reg_short_reset = -7 * PERIOD,
                        .reg_reset_pmds = {BIT(2)}, .reg_ovfl_switch_cnt = 5));
    add_counter(fd, 0, 1);
    sampling_self(fd, PMD(.reg_num = 2, .reg_long_reset = BIT(40), .reg_short_reset = BIT(41)));
    mask_and_restart(fd);
    write_while_masked(fd);
    unload_while_masked(fd);
    no_reset_and_no_notification(fd);
    close(fd);
    messages();
    signal_for(false);
    signal_for(true);
    periods(false);
    periods(true);
    pthread_create(&thread, NULL, in_second_thread, NULL);
    pthread_join(thread, NULL);
}
