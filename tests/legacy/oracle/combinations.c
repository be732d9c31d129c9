/* Observes overflows where several features meet: two samplers, reset lists, signals and sets. */
#include "transcript.h"

static void two_samplers(void)
{
    int fd = create(0);
    uint64_t seen = 0;

    add_sampler(fd, PMD(NOTIFIES, EVERY(20 * PERIOD)));
    sampling_self(fd, PMD(.reg_num = 1, EVERY(PERIOD)));
    work(40);

    const char *restart = outcome(call_on(RESTART, fd));
    const bool goes_on = counts(fd, 0, 0);
    say("a silent PMD overflows first: messages %d, counts %d, restart %s", drain(fd), goes_on,
        restart);
    close(fd);

    fd = create(0);
    add_sampler(fd, PMD(NOTIFIES, EVERY(2 * PERIOD), .reg_reset_pmds = {BIT(1)}));
    sampling_self(fd, PMD(.reg_num = 1, NOTIFIES, EVERY(15 * PERIOD)));
    for (int i = 0; i < 20; i++) {
        work_until_message(fd);
        seen |= take_message(fd).msg_ovfl_pmds[0];
        call_on(RESTART, fd);
    }
    say("one sampler resets a slower one: pmds seen %#jx", seen);
    close(fd);
}

static void random_reset(int fd)
{
    uint64_t bits = 0;

    write_pmd(fd, PMD(.reg_num = 2, .reg_flags = PFM_REGFL_RANDOM, .reg_long_reset = BIT(20),
                      .reg_random_mask = 0xff));
    write_pmd(fd, PMD(.reg_num = 3, .reg_value = UINT64_MAX, NOTIFIES));
    sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD), .reg_reset_pmds = {BIT(2)}));
    for (int i = 0; i < RANDOM_DRAWS; i++) {
        overflow_and_drain(fd);
        call_on(RESTART, fd);
        bits |= BIT(20) - value_of(fd, 0, 2);
    }
    say("a reset PMD with no PMC and RANDOM: bits taken off %#jx; an idle PMD at -1: %jd", bits,
        (intmax_t)value_of(fd, 0, 3));
}

static void writes_while_masked(int fd)
{
    const pfarg_pmd_t other = {.reg_num = 2, .reg_value = 1, .reg_long_reset = 2};

    overflow_and_drain(fd);
    write_pmd(fd, PMD(NOTIFIES, .reg_long_reset = -900 * PERIOD));
    write_pmd(fd, other);
    call_on(RESTART, fd);
    say("reset_pmds cleared while masked: PMD2 %ju", value_of(fd, 0, 2));

    write_pmd(fd, PMD(NOTIFIES, ONCE(PERIOD)));
    overflow_and_drain(fd);
    write_pmd(fd, other);
    write_pmd(fd, PMD(NOTIFIES, .reg_long_reset = -900 * PERIOD, .reg_reset_pmds = {BIT(2)}));
    call_on(RESTART, fd);
    say("reset_pmds set while masked: PMD2 %ju", value_of(fd, 0, 2));

    write_pmd(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    overflow_and_drain(fd);
    write_pmc(fd, 0, 0, 0);
    call_on(RESTART, fd);
    work(5);
    say("PMC cleared while masked: value %jd, messages %d", (intmax_t)value_of(fd, 0, 0),
        drain(fd));
    write_pmc(fd, 0, 0, INSTRUCTIONS);
    say_whether("enabled again: overflows", work_until_message(fd));
}

static void across_loads(void)
{
    const int fd = sampling_self(create(0), PMD(NOTIFIES, EVERY(30 * PERIOD)));
    int rounds = 1;

    for (; rounds < 400; rounds++) {
        work(1);
        call_on(UNLOAD, fd);
        if (has_message(fd, 0))
            break;
        start_on_self(fd);
    }
    say_whether("a period survives unload and load", rounds > 1 && rounds < 400);
    close(fd);
}

static void notification_withdrawn(void)
{
    const int fd = sampling_self(create(0), PMD(NOTIFIES, EVERY(PERIOD)));

    overflow_and_drain(fd);
    write_pmd(fd, PMD(0));
    say_result("PMD rewritten without OVFL_NOTIFY while masked, restart", call_on(RESTART, fd));
    close(fd);
}

static void duration(void)
{
    const int fd = sampling_self(create(0), PMD(0));

    work(2);
    nap(300);
    work(2);
    call_on(STOP, fd);

    const uint64_t time = info_of(fd, 0).set_act_duration;
    say_whether("set_act_duration is CPU time in nanoseconds",
                time > MILLISECOND && time < 200 * MILLISECOND);
    close(fd);
}

static void two_periods(void)
{
    const int fd = create_buffered(0, 1000);
    const header_t *header = map_buffer(fd, 1000);
    char order[32] = "";
    uint64_t span = 0;
    size_t offset = 0;

    add_sampler(fd, PMD(NOTIFIES, EVERY(2 * PERIOD)));
    sampling_self(fd, PMD(.reg_num = 1, NOTIFIES, EVERY(94 * PERIOD_STEP),
                          .reg_smpl_pmds = {BIT(0) | BIT(1)}));
    work_until_message(fd);
    for (size_t i = 0; i < header->hdr_count && i < sizeof(order) - 1; i++) {
        const entry_t *entry = entry_at(header, offset);

        order[i] = (char)('0' + entry->ovfl_pmd);
        span = entry->tstamp - entry_at(header, 0)->tstamp;
        offset += sizeof(*entry) + (entry->ovfl_pmd == 1 ? 2 * sizeof(uint64_t) : 0);
    }
    say("two periods: order %s, walk ends at hdr_cur_offs %d", order,
        sizeof(*header) + offset == header->hdr_cur_offs);
    say_whether("tstamp is in nanoseconds", span > 10 * MILLISECOND && span < 2000 * MILLISECOND);
    say_header("two periods", header);
    say("message pmds %#jx", take_message(fd).msg_ovfl_pmds[0]);
    close_buffered(fd, header);
}

static void filled_by_a_silent_pmd(void)
{
    const int fd = create_buffered(0, 400);
    const header_t *header = map_buffer(fd, 400);

    add_sampler(fd, PMD(EVERY(PERIOD)));
    sampling_self(fd, PMD(.reg_num = 1, NOTIFIES, EVERY(51 * PERIOD_STEP)));
    work(20);

    const char *restart = outcome(call_on(RESTART, fd));
    say("filled by the silent PMD: messages %d, restart %s", drain(fd), restart);
    say_entries("it", header, sizeof(entry_t));
    close_buffered(fd, header);
}

static void rewritten_while_full(void)
{
    const int fd = create_buffered(0, 400);
    const header_t *header = map_buffer(fd, 400);

    overflow_and_drain(sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD))));
    write_pmd(fd, PMD(NOTIFIES, .reg_value = -9 * PERIOD, .reg_long_reset = -2 * PERIOD,
                      .reg_short_reset = -3 * PERIOD, .reg_smpl_pmds = {BIT(1)}));
    call_on(RESTART, fd);
    work_until_message(fd);
    say_header("rewritten while full", header);
    say_entries("rewritten while full", header, sizeof(entry_t) + sizeof(uint64_t));
    close_buffered(fd, header);
}

static void signals_and_messages(void)
{
    int fd = create_buffered(PFM_FL_OVFL_NO_MSG, 400);
    const header_t *header = map_buffer(fd, 400);

    record_signal(SIGIO, SA_RESTART);
    request_signal(fd, SIGIO);
    sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    work(30);
    nap(20);
    say("OVFL_NO_MSG with a buffer: signals %d, code %d, poll %d", signals.count, signals.code,
        has_message(fd, 0));
    say_header("it", header);
    close_buffered(fd, header);

    signals.count = 0;
    fd = sampling_self(create(0), PMD(NOTIFIES, EVERY(PERIOD)));
    work_until_message(fd);
    request_signal(fd, SIGIO);
    nap(20);
    say("O_ASYNC set after the message: signals %d", signals.count);
    call_on(RESTART, fd);
    work(10);
    nap(20);
    say("a second message behind an unread one: signals %d, messages %d", signals.count, drain(fd));
    close(fd);
}

static int with_two_sets(uint32_t first_flags, uint32_t second_flags, uint64_t timeout)
{
    const int fd = create(0);

    create_set(fd, 0, first_flags, timeout);
    create_set(fd, 1, second_flags, timeout);
    return fd;
}

static void masking_and_sets(void)
{
    int fd = with_two_sets(BY_TIME, BY_TIME, 8 * MILLISECOND);

    add_counter(fd, 1, 0);
    work_until_message(sampling_self(fd, PMD(NOTIFIES, ONCE(PERIOD))));
    work(40);
    say_runs("timed and masked", fd);
    call_on(RESTART, fd);
    work(40);
    say_whether("restarted: switches", runs_of(fd, 1) != 0);
    close(fd);

    fd = with_two_sets(BY_OVERFLOW, 0, 0);
    add_counter(fd, 1, 0);
    work_until_message(sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD), .reg_ovfl_switch_cnt = 1)));
    call_on(UNLOAD, fd);
    start_on_self(fd);

    const bool goes_on = counts(fd, 0, 0);
    say("unloaded with a switch pending: runs %ju %ju, swcnt %ju, counts %d", runs_of(fd, 0),
        runs_of(fd, 1), switch_count_of(fd, 0), goes_on);
    start_set(fd, 1);
    call_on(STOP, fd);
    write_pmd(fd, PMD(.reg_value = 1, .reg_long_reset = BIT(40)));
    start_set(fd, 0);
    say("entered again: last %#jx", last_reset_of(fd, 0, 0));
    close(fd);
}

static void switch_counts(void)
{
    int fd = create(0);

    create_set(fd, 0, BY_OVERFLOW, 0);
    sampling_self(fd, PMD(EVERY(PERIOD), .reg_ovfl_switch_cnt = 1));
    work(20);
    call_on(STOP, fd);
    say_whether("a lone overflow set switches to itself", runs_of(fd, 0) > 3);
    close(fd);

    fd = sampling_self(with_two_sets(BY_OVERFLOW, 0, 0), PMD(NOTIFIES, ONCE(PERIOD)));
    work_until_message(fd);
    call_on(RESTART, fd);
    say_runs("switch count 0", fd);
    close(fd);

    fd = sampling_self(with_two_sets(0, 0, 0),
                       PMD(NOTIFIES, ONCE(PERIOD), .reg_ovfl_switch_cnt = 1));
    work_until_message(fd);
    call_on(RESTART, fd);
    say("a switch count without the flag: runs %ju %ju, swcnt %ju", runs_of(fd, 0), runs_of(fd, 1),
        switch_count_of(fd, 0));
    close(fd);
}

void observe_combinations(void)
{
    two_samplers();

    const int fd = create(0);
    random_reset(fd);
    writes_while_masked(fd);
    close(fd);
    across_loads();
    notification_withdrawn();
    duration();
    two_periods();
    filled_by_a_silent_pmd();
    rewritten_while_full();
    signals_and_messages();
    masking_and_sets();
    switch_counts();
}
