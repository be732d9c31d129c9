/* Reads a counter and its times from the counter's perf page. */
#include "kernel/user_read.h"

#include "kernel/kernel.h"

#define ARM64_WANTS_USER_ACCESS 0x2 /* in config1 */

static inline bool is_switched_on(const char *path)
{
    char text[8];

    return kernel->read_text(path, text, sizeof(text)) > 0 && text[0] != '0';
}

bool user_read_is_allowed(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return is_switched_on("/sys/bus/event_source/devices/cpu/rdpmc") ||
           is_switched_on("/sys/bus/event_source/devices/cpu_core/rdpmc");
#elif defined(__aarch64__)
    return is_switched_on("/proc/sys/kernel/perf_user_access");
#else
    return false;
#endif
}

void user_read_request(struct perf_event_attr *attr)
{
#ifdef __aarch64__
    attr->config1 |= ARM64_WANTS_USER_ACCESS;
#else
    (void)attr;
#endif
}

static uint64_t time_since_update(const struct perf_event_mmap_page *page)
{
    uint64_t ticks = user_clock();

    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);

    /* In two parts, since the whole product would not fit. */
    const unsigned shift = page->time_shift & 63U;
    const uint64_t whole = ticks >> shift;
    const uint64_t rest = ticks - (whole << shift);
    return page->time_offset + whole * page->time_mult + (rest * page->time_mult >> shift);
}

static bool read_once(const struct perf_event_mmap_page *page, uint64_t *count,
                      struct user_times *times)
{
    const uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);

    if (!page->cap_user_rdpmc || !page->cap_user_time)
        return false;

    const uint64_t elapsed = time_since_update(page);
    times->enabled = page->time_enabled + elapsed;
    times->running = page->time_running;
    if (index == 0) {
        *count = (uint64_t)page->offset;
        return user_registers_are_open();
    }
    times->running += elapsed;
    return user_read_hardware(page, index, count);
}

bool user_read_timed(const struct perf_event_mmap_page *page, uint64_t *count,
                     struct user_times *times)
{
    uint32_t generation;

    do {
        generation = user_read_generation(page);
        if (!read_once(page, count, times))
            return false;
    } while (user_read_generation(page) != generation);
    return true;
}
