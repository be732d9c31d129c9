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

/* The kernel writes the page on this thread's own CPU, so only the compiler needs a barrier. */
static inline uint32_t user_read_generation(const struct perf_event_mmap_page *page)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    const uint32_t generation = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return generation;
}

/* One pass, which holds only if the generation is the same after it. `index` is not 0. */
static ALWAYS_INLINE bool user_read_hardware(const struct perf_event_mmap_page *page,
                                             uint32_t index, uint64_t *count)
{
    uint64_t raw;

    if (!page->cap_user_rdpmc || !user_registers_are_open() || !user_register(index - 1, &raw))
        return false;

    /* A counter starts below zero, so as to interrupt when it wraps. */
    const unsigned unused_bits = (64U - page->pmc_width) & 63U;
    *count = (uint64_t)page->offset + (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
    return true;
}

/* The event's count as read() would give it. False unless it is on the hardware now. */
static ALWAYS_INLINE bool user_read_count(const struct perf_event_mmap_page *page, uint64_t *count)
{
    uint32_t generation;

    do {
        generation = user_read_generation(page);

        const uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);
        if (index == 0 || !user_read_hardware(page, index, count))
            return false;
    } while (user_read_generation(page) != generation);
    return true;
}

/*
 * The same, with both times brought up to now in the same pass. It also serves an event that waits
 * for a counter. False if the page cannot tell.
 */
bool user_read_timed(const struct perf_event_mmap_page *page, uint64_t *count,
                     struct user_times *times);

/* Time enabled less time running as of the page's last update; it grows while off the hardware. */
static inline uint64_t user_read_time_missed(const struct perf_event_mmap_page *page)
{
    return page->time_enabled - page->time_running;
}
