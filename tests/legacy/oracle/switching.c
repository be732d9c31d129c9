/* Observes event sets that switch by time and by overflow. */
#include "transcript.h"

static void rotation(void)
{
    static const uint16_t SETS[] = {0, 7, 3};
    const int fd = create(0);

    for (size_t i = 0; i < COUNT_OF(SETS); i++) {
        create_set(fd, SETS[i], BY_TIME, 4 * MILLISECOND);
        add_counter(fd, SETS[i], 0);
    }
    start_on_self(fd);
    for (int i = 0; i < 500 && runs_of(fd, 7) < 3; i++)
        work(1);
    call_on(STOP, fd);

    const uint64_t first = runs_of(fd, 0), second = runs_of(fd, 3), third = runs_of(fd, 7);
    say_whether("timed: the order is 0, 3, 7",
                third >= 3 && first >= second && second >= third && first <= third + 1);
    say_whether("timed: all counted",
                value_of(fd, 0, 0) != 0 && value_of(fd, 3, 0) != 0 && value_of(fd, 7, 0) != 0);
    work(20);
    say_whether("stopped: switches", runs_of(fd, 0) != first);
    call_on(START, fd);
    nap(200);
    call_on(STOP, fd);
    say_whether("asleep: switches", runs_of(fd, 0) > first + 1);
    close(fd);
}

static int timed_context(void)
{
    const int fd = create(0);

    create_set(fd, 0, BY_TIME, 2 * MILLISECOND);
    add_counter(fd, 0, 0);
    return fd;
}

static void unusual_timed_sets(void)
{
    int fd = timed_context();

    create_set(fd, 1, 0, 0);
    add_counter(fd, 1, 0);
    start_on_self(fd);
    work(60);
    say("timed, then no flag: runs %ju %ju, counts %d %d", runs_of(fd, 0), runs_of(fd, 1),
        counts(fd, 0, 0), counts(fd, 1, 0));
    close(fd);

    fd = timed_context();
    start_on_self(fd);
    work(60);
    call_on(STOP, fd);
    say_whether("a lone timed set: runs grows", runs_of(fd, 0) > 1);
    close(fd);

    fd = timed_context();
    create_set(fd, 1, BY_TIME, 2 * MILLISECOND);
    start_on_self(fd);
    work(60);
    call_on(STOP, fd);
    say_whether("an empty timed set takes its turn",
                runs_of(fd, 1) > 1 && info_of(fd, 1).set_act_duration != 0);
    close(fd);
}

static void slice_in_progress(void)
{
    const int fd = create(0);

    add_counter(fd, 0, 0);
    start_on_self(fd);
    nap(1);
    work(20);

    const uint64_t running = info_of(fd, 0).set_act_duration;
    call_on(STOP, fd);
    /* The slice lasts 80 ms, and the calls far less than 10. */
    say_whether("self, running: duration has the slice in progress",
                running + 10 * MILLISECOND > info_of(fd, 0).set_act_duration);
    close(fd);
}

static void at_restarts(void)
{
    const int fd = create(0);

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, BY_OVERFLOW, 0);
        add_sampler(fd, PMD(.reg_set = set, NOTIFIES, .reg_value = -PERIOD,
                            .reg_long_reset = -2 * PERIOD, .reg_short_reset = -3 * PERIOD,
                            .reg_ovfl_switch_cnt = 2U - set));
        add_counter(fd, set, 1);
    }
    start_on_self(fd);
    for (int i = 0; i < 5; i++) {
        work_until_message(fd);

        const unsigned set = take_message(fd).msg_active_set;
        say("notified %d: set %u, runs %ju %ju, swcnt %ju %ju", i, set, runs_of(fd, 0),
            runs_of(fd, 1), switch_count_of(fd, 0), switch_count_of(fd, 1));
        call_on(STOP, fd);
        call_on(RESTART, fd);
        say("restarted %d: runs %ju %ju, swcnt %ju %ju, last %jd %jd", i, runs_of(fd, 0),
            runs_of(fd, 1), switch_count_of(fd, 0), switch_count_of(fd, 1), last_reset_of(fd, 0, 0),
            last_reset_of(fd, 1, 0));
        call_on(START, fd);
    }
    close(fd);
}

static int after_silent_overflows(uint64_t switch_count)
{
    const int fd = create(0);

    create_set(fd, 0, BY_OVERFLOW, 0);
    create_set(fd, 1, 0, 0);
    add_counter(fd, 1, 0);
    sampling_self(fd, PMD(EVERY(PERIOD), .reg_ovfl_switch_cnt = switch_count));
    work(15);
    try_query(fd, 0);
    return fd;
}

static void cascade(void)
{
    int fd = after_silent_overflows(1);

    say("cascade: runs %ju %ju, counts %d %d, wrapped %d, messages %d", runs_of(fd, 0),
        runs_of(fd, 1), counts(fd, 0, 0), counts(fd, 1, 0), has_wrapped(fd), drain(fd));
    say_set("cascade", fd, 0);
    write_pmd(fd, PMD(.reg_value = 5, .reg_long_reset = BIT(40), .reg_short_reset = BIT(41)));
    start_set(fd, 0);
    say("rewritten, start set 0: last %#jx", last_reset_of(fd, 0, 0));
    close(fd);

    fd = after_silent_overflows(2);
    say("count 2, no notify, no buffer: runs %ju %ju, swcnt %ju, counts %d", runs_of(fd, 0),
        runs_of(fd, 1), switch_count_of(fd, 0), counts(fd, 0, 0));
    close(fd);
}

static void by_hand_while_masked(void)
{
    const int fd = create(0);

    create_set(fd, 1, 0, 0);
    add_counter(fd, 1, 0);
    overflow_and_drain(sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD))));
    say_result("masked, start set 1", start_set(fd, 1));
    say("runs %ju %ju, counts %d", runs_of(fd, 0), runs_of(fd, 1), counts(fd, 1, 0));
    say_result("restart", call_on(RESTART, fd));
    say("counts %d %d, set 0 still wrapped %d", counts(fd, 0, 0), counts(fd, 1, 0),
        has_wrapped(fd));
    close(fd);
}

static void into_a_buffer(void)
{
    const int fd = create_buffered(0, 520);
    const header_t *header = map_buffer(fd, 520);

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, BY_OVERFLOW, 0);
        add_sampler(fd, PMD(.reg_set = set, NOTIFIES, .reg_value = -4 * PERIOD,
                            .reg_long_reset = -3 * PERIOD, .reg_short_reset = -2 * PERIOD,
                            .reg_ovfl_switch_cnt = 2U - set));
    }
    start_on_self(fd);
    work_until_message(fd);
    say_message("buffer", take_message(fd));
    say_header("buffer", header);
    say_entries("buffer", header, sizeof(entry_t));
    say("runs %ju %ju", runs_of(fd, 0), runs_of(fd, 1));
    call_on(RESTART, fd);
    work_until_message(fd);
    say_entries("again", header, sizeof(entry_t));
    close_buffered(fd, header);
}

void observe_switching(void)
{
    rotation();
    unusual_timed_sets();
    slice_in_progress();
    at_restarts();
    cascade();
    by_hand_while_masked();
    into_a_buffer();
}
