/* Observes the buffer of a thread that samples itself. */
#include "transcript.h"

static void fill_and_restart(void)
{
    const int fd = create_buffered(0, 400);
    const header_t *header = map_buffer(fd, 400);

    sampling_self(fd, PMD(NOTIFIES, .reg_value = -3 * PERIOD, .reg_short_reset = -PERIOD,
                          .reg_long_reset = -2 * PERIOD));
    say_result("restart, empty", call_on(RESTART, fd));
    work_until_message(fd);
    say_message("full", take_message(fd));
    say_header("full", header);
    say_entries("full", header, sizeof(entry_t));
    say("full: last %jd, wrapped %d", last_reset_of(fd, 0, 0), has_wrapped(fd));
    work(5);
    say_header("more work", header);
    call_on(STOP, fd);
    say_result("restart", call_on(RESTART, fd));
    say_header("restarted", header);
    say("restarted: value %jd, the old first entry %jd", (intmax_t)value_of(fd, 0, 0),
        (intmax_t)entry_at(header, 0)->last_reset_val);
    call_on(START, fd);
    overflow_and_drain(fd);
    say_header("full again", header);
    say_entries("full again", header, sizeof(entry_t));
    call_on(UNLOAD, fd);
    say_header("unloaded", header);
    say_result("restart", call_on(RESTART, fd));
    write_pmd(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    load(fd, gettid());
    say_header("loaded again", header);
    call_on(START, fd);
    work_until_message(fd);
    say_header("overflow into the full buffer", header);
    call_on(STOP, fd);
    say_result("restart", call_on(RESTART, fd));
    say_header("restarted", header);
    close_buffered(fd, header);
}

static void early_restart(void)
{
    const int fd = create_buffered(0, PAGE);
    const header_t *header = map_buffer(fd, PAGE);

    sampling_self(fd, PMD(NOTIFIES, .reg_value = -PERIOD, .reg_long_reset = -PERIOD));
    work(10);
    call_on(STOP, fd);
    say_header("short reset 0", header);
    say_set("short reset 0", fd, 0);
    say("last %jd, messages %d", last_reset_of(fd, 0, 0), drain(fd));
    say_result("early restart", call_on(RESTART, fd));
    say_header("after it", header);
    close_buffered(fd, header);
}

static void no_notification(void)
{
    const int fd = create_buffered(0, 400);
    const header_t *header = map_buffer(fd, 400);

    add_counter(fd, 0, 1);
    sampling_self(fd, PMD(EVERY(PERIOD)));
    work(30);

    const int messages = drain(fd);
    say("no OVFL_NOTIFY: counts %d, messages %d", counts(fd, 0, 1), messages);
    say_header("no OVFL_NOTIFY", header);
    say_result("restart", call_on(RESTART, fd));
    close_buffered(fd, header);
}

static void capacity(size_t size)
{
    const int fd = create_buffered(0, size);
    const header_t *header = map_buffer(fd, size);

    work_until_message(sampling_self(fd, PMD(NOTIFIES, EVERY(PERIOD))));
    say("%zu bytes: count %ju offs %ju overflows %ju", size, header->hdr_count,
        header->hdr_cur_offs, header->hdr_overflows);
    close_buffered(fd, header);
}

static void recorded_values(void)
{
    const int fd = create_buffered(0, 500);
    const header_t *header = map_buffer(fd, 500);
    uint64_t previous = 0;

    add_counter(fd, 0, 1);
    add_sampler(fd, PMD(.reg_num = 2, .reg_value = BIT(40), .reg_short_reset = BIT(41),
                        .reg_long_reset = BIT(42)));
    write_pmd(fd, PMD(.reg_num = 3, .reg_value = 77));
    sampling_self(
        fd, PMD(NOTIFIES, EVERY(2 * PERIOD), .reg_smpl_pmds = {0xf}, .reg_reset_pmds = {BIT(2)}));
    work_until_message(fd);
    say_header("four values", header);
    for (size_t i = 0; i < header->hdr_count; i++) {
        const size_t entry_size = sizeof(entry_t) + 4 * sizeof(uint64_t);
        const uint64_t *values = (const uint64_t *)(entry_at(header, i * entry_size) + 1);

        say("entry %zu: own is a residue %d, PMD1 rose %d, PMD2 from 2^%d, PMD3 %ju", i,
            values[0]<20 * PERIOD, values[1]> previous,
            values[2] != 0 ? 63 - __builtin_clzll(values[2]) : -1, values[3]);
        previous = values[1];
    }
    say("PMD2's last %#jx", last_reset_of(fd, 0, 2));
    call_on(STOP, fd);
    call_on(RESTART, fd);
    say("restarted: PMD2 %#jx", value_of(fd, 0, 2));
    close_buffered(fd, header);
}

static void random_periods(void)
{
    const uint64_t mask = 0xff00;
    const int fd = create_buffered(0, 1000);
    const header_t *header = map_buffer(fd, 1000);
    const entry_t *entries = entry_at(header, 0);
    uint64_t bits = 0, changes = 0;

    sampling_self(fd, PMD(.reg_flags = PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM, EVERY(PERIOD),
                          .reg_random_mask = mask));
    work_until_message(fd);
    for (size_t i = 1; i < header->hdr_count; i++) {
        bits |= -PERIOD - entries[i].last_reset_val;
        changes += entries[i].last_reset_val != entries[i - 1].last_reset_val;
    }
    say("RANDOM: first %jd, bits outside the mask %#jx, most periods differ %d",
        (intmax_t)entries[0].last_reset_val, bits & ~mask, changes > header->hdr_count / 2);
    close_buffered(fd, header);
}

static void two_at_once(void)
{
    const int fd = create_buffered(0, 200);
    const header_t *header = map_buffer(fd, 200);

    add_sampler(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    sampling_self(fd, PMD(.reg_num = 1, NOTIFIES, EVERY(PERIOD)));
    work_until_message(fd);
    say("two at once, room for one: pmds %#jx", take_message(fd).msg_ovfl_pmds[0]);
    say_header("two at once", header);
    close_buffered(fd, header);
}

static void after_close(void)
{
    const int fd = create_buffered(0, PAGE);
    const header_t *header = map_buffer(fd, PAGE);

    close(sampling_self(fd, PMD(NOTIFIES, EVERY(2 * PERIOD))));
    nap(20);

    const uint64_t before = header->hdr_count;
    work(10);
    nap(20);
    say_whether("sampling goes on after close", header->hdr_count > before);
}

void observe_buffer(void)
{
    fill_and_restart();
    early_restart();
    no_notification();
    capacity(200);
    capacity(239);
    capacity(240);
    capacity(PAGE);
    recorded_values();
    random_periods();
    two_at_once();
    after_close();
}
