/* Asks the kernel to let a thread read its own counters. */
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
