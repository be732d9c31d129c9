/* The perf page's reader, against a made-up page and a trapped rdpmc. */
#include "kernel/user_read.h"

#include "cases.h"
#include "scripted.h"
#include "trap.h"

#define FIXED_COUNTER_1 ((1U << 30) + 1)

static struct perf_event_mmap_page page;
static uint64_t raw_value, ticks;
static uint32_t last_number;
static unsigned reads;
static void (*interruption)(void); /* comes once, just after an rdpmc */

static uint64_t counter(uint32_t number)
{
    const uint64_t value = raw_value;
    void (*const due)(void) = interruption;

    last_number = number;
    reads++;
    interruption = NULL;
    if (due != NULL) {
        due();
        page.lock += 2;
    }
    return value;
}

static uint64_t clock_ticks(void)
{
    return ticks;
}

static void put_on_hardware(uint32_t number, int64_t offset, uint64_t value)
{
    page.cap_user_rdpmc = 1;
    page.cap_user_time = 1;
    page.pmc_width = 48;
    page.index = number + 1;
    page.offset = offset;
    raw_value = value;
}

static uint64_t count_now(void)
{
    uint64_t count = 0;

    trap_rdpmc(counter);
    assert_true(user_read_count(&page, &count));
    return count;
}

static struct user_times times_at(uint64_t now, uint64_t expected_count)
{
    struct user_times times = {0};
    uint64_t count = 0;

    ticks = now;
    trap_rdpmc(counter);
    trap_rdtsc(clock_ticks);
    const bool known = user_read_timed(&page, &count, &times);
    trap_rdtsc(NULL);
    assert_true(known);
    assert_int_equal(count, expected_count);
    return times;
}

CASE(adds_the_counter_to_the_offset)
{
    put_on_hardware(2, 1000, 0x123456789a);
    assert_int_equal(count_now(), 0x123456789a + 1000);
    assert_int_equal(last_number, 2);
    assert_int_equal(reads, 1);
}

CASE(extends_the_sign_from_the_counters_width)
{
    static const uint16_t WIDTHS[] = {32, 40, 48, 64};

    for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) {
        put_on_hardware(0, 1000, (UINT64_MAX >> (64 - WIDTHS[i])) - 299);
        page.pmc_width = WIDTHS[i];
        assert_int_equal(count_now(), 700);
    }
}

CASE(reads_a_fixed_counter)
{
    put_on_hardware(FIXED_COUNTER_1, -5, 12);
    assert_int_equal(count_now(), 7);
    assert_int_equal(last_number, FIXED_COUNTER_1);
}

static void move_to_counter_3(void)
{
    put_on_hardware(3, 5000, 7);
}

CASE(starts_again_when_the_event_moves_in_mid_read)
{
    put_on_hardware(0, 1000, 99);
    interruption = move_to_counter_3;
    assert_int_equal(count_now(), 5007);
    assert_int_equal(last_number, 3);
    assert_int_equal(reads, 2);
}

static void take_off_hardware(void)
{
    page.index = 0;
    page.offset = 4242;
}

CASE(declines_when_the_event_leaves_in_mid_read)
{
    uint64_t count;

    put_on_hardware(0, 1000, 99);
    interruption = take_off_hardware;
    trap_rdpmc(counter);
    assert_false(user_read_count(&page, &count));
    assert_int_equal(reads, 1);
}

CASE(a_page_without_the_capability_is_not_offered)
{
    put_on_hardware(0, 1000, 99);
    assert_true(user_read_is_offered(&page));
    page.cap_user_rdpmc = 0;
    assert_false(user_read_is_offered(&page));
}

static void set_clock(void)
{
    page.time_enabled = 9000;
    page.time_running = 4000;
    page.time_mult = 3 << 9; /* 1.5 ns a tick */
    page.time_shift = 10;
}

CASE(brings_both_times_up_to_now)
{
    put_on_hardware(0, 1000, 99);
    set_clock();
    page.time_offset = (uint64_t)-1500;

    const struct user_times times = times_at(1200, 1099);
    assert_int_equal(times.enabled, 9300);
    assert_int_equal(times.running, 4300);
}

CASE(gives_no_times_for_an_event_that_is_off_the_hardware)
{
    struct user_times times;
    uint64_t count;

    put_on_hardware(0, 1000, 99);
    interruption = take_off_hardware;
    trap_rdpmc(counter);
    assert_false(user_read_timed(&page, &count, &times));
    assert_int_equal(reads, 1);
}

CASE(scales_a_clock_whose_product_would_overflow)
{
    const uint64_t long_uptime = UINT64_C(1) << 60;

    put_on_hardware(0, 0, 0);
    set_clock();
    page.time_offset = -(long_uptime / 2 * 3);
    assert_int_equal(times_at(long_uptime + 200, 0).enabled, 9300);
}

CASE(follows_a_short_clock_past_its_wrap)
{
    put_on_hardware(0, 0, 0);
    set_clock();
    page.cap_user_time_short = 1;
    page.time_mask = 0xffff;
    page.time_cycles = 0x5ff9c; /* 100 ticks before the wrap */
    page.time_offset = -(page.time_cycles / 2 * 3);
    assert_int_equal(times_at(100, 0).enabled, 9300);
}

CASE(gives_no_times_from_a_page_with_no_clock)
{
    struct user_times times;
    uint64_t count;

    put_on_hardware(0, 0, 0);
    page.cap_user_time = 0;
    assert_false(user_read_timed(&page, &count, &times));
}

CASE(is_allowed_as_the_switch_in_sysfs_says)
{
    trap_rdpmc(counter);
    scripted_use(&SCRIPTED_NO_PMU);
    assert_false(user_read_is_allowed());
    scripted_use(&SCRIPTED_ALDER_LAKE);
    assert_false(user_read_is_allowed());
    scripted_set_file("cpu_core/rdpmc", "1");
    assert_true(user_read_is_allowed());
}
