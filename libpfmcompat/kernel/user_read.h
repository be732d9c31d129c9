/*
 * Reading a hardware counter from its perf page, with no system call. Only the monitored thread may
 * do so, and only while the event is enabled: any other would get its own CPU's counter, with no
 * sign that it is wrong. It is inline because a call would cost as much as the read.
 */
#pragma once

#include "kernel/user_registers.h"

#include <linux/perf_event.h>

struct user_times {
    uint64_t enabled;
    uint64_t running;
};

/* Whether this architecture and this machine's settings let a thread read its counters. */
bool user_read_is_allowed(void);

/* Adds to a hardware event's attr whatever the architecture needs for it. */
void user_read_request(struct perf_event_attr *attr);

/* Whether the functions below may be given this page. The kernel decides when the event is opened.
 */
static inline bool user_read_is_offered(const struct perf_event_mmap_page *page)
{
    return page != NULL && page->cap_user_rdpmc;
}

/* The kernel writes the page on this thread's own CPU, so only the compiler needs a barrier. */
static ALWAYS_INLINE uint32_t user_read_generation(const struct perf_event_mmap_page *page)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    const uint32_t generation = *(const volatile uint32_t *)&page->lock;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return generation;
}

/* One pass, which holds only if the generation is the same after it. */
static ALWAYS_INLINE bool user_read_hardware(const struct perf_event_mmap_page *page,
                                             uint64_t *count)
{
    const uint32_t index = *(const volatile uint32_t *)&page->index;
    uint64_t raw;

    if (UNLIKELY(index == 0) || !user_registers_are_open() || !user_register(index - 1, &raw))
        return false;

    /* A counter starts below zero, so as to interrupt when it wraps. */
    const unsigned unused_bits = (64U - page->pmc_width) & 63U;
    uint64_t sum =
        (uint64_t)page->offset + (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);

    /* A sum that the compiler put off would hold four registers across the generation's check. */
    __asm__ volatile("" : "+r"(sum));
    *count = sum;
    return true;
}

/* The event's count as read() would give it. False unless it is on the hardware now. */
static ALWAYS_INLINE bool user_read_count(const struct perf_event_mmap_page *page, uint64_t *count)
{
    uint32_t generation;

    do {
        generation = user_read_generation(page);
        if (!user_read_hardware(page, count))
            return false;
    } while (UNLIKELY(user_read_generation(page) != generation));
    return true;
}

static ALWAYS_INLINE uint64_t user_read_time_since_update(const struct perf_event_mmap_page *page)
{
    uint64_t ticks = user_clock();

    if (UNLIKELY(page->cap_user_time_short))
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);

    /* In two parts, since the whole product would not fit. */
    const unsigned shift = page->time_shift & 63U;
    const uint64_t whole = ticks >> shift;
    const uint64_t rest = ticks - (whole << shift);
    return page->time_offset + whole * page->time_mult + (rest * page->time_mult >> shift);
}

/* As user_read_count, with both times brought up to now. False too if the page has no clock. */
static ALWAYS_INLINE bool user_read_timed(const struct perf_event_mmap_page *page, uint64_t *count,
                                          struct user_times *times)
{
    uint32_t generation;

    do {
        generation = user_read_generation(page);
        if (UNLIKELY(!page->cap_user_time) || !user_read_hardware(page, count))
            return false;

        const uint64_t elapsed = user_read_time_since_update(page);
        times->enabled = page->time_enabled + elapsed;
        times->running = page->time_running + elapsed;
    } while (UNLIKELY(user_read_generation(page) != generation));
    return true;
}

/*
 * Time enabled less time running, as of the page's last update. Even a pinned event misses time
 * with no error, while its thread runs on a core that belongs to another PMU.
 */
static ALWAYS_INLINE uint64_t user_read_time_missed(const struct perf_event_mmap_page *page)
{
    return page->time_enabled - page->time_running;
}
