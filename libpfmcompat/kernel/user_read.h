/* Reading a hardware counter from its perf page, with no system call. For its own thread only. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct user_times {
    uint64_t enabled;
    uint64_t running;
};

/* Whether this architecture and this machine's settings let a thread read its counters. */
bool user_read_is_allowed(void);

/* Adds to a hardware event's attr whatever the architecture needs for it. */
void user_read_request(struct perf_event_attr *attr);

/* The event's count as read() would give it. False if the page cannot tell. */
bool user_read_count(const struct perf_event_mmap_page *page, uint64_t *count);

/* The same, with both times brought up to now in the same pass. */
bool user_read_timed(const struct perf_event_mmap_page *page, uint64_t *count,
                     struct user_times *times);

/* Time enabled less time running as of the page's last update; it grows while off the hardware. */
static inline uint64_t user_read_time_missed(const struct perf_event_mmap_page *page)
{
    return page->time_enabled - page->time_running;
}
