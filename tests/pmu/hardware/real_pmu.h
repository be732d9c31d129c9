/* For cases on a real PMU driver: the lab's, or this machine's if it has one. */
#pragma once

#include "common/known_work.h"
#include "old_events.h"

#include <linux/perf_event.h>

#define MILLION UINT64_C(1000000)

/* Each case has the PMU to itself. */
#define HARDWARE_CASE_WITH(name, variables)                                                        \
    static void name##_body(void);                                                                 \
    CASE_WITH(name, .env = "PFMCOMPAT_MAP= " variables, .alone = true)                             \
    {                                                                                              \
        need_working_pmu();                                                                        \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)
#define HARDWARE_CASE(name) HARDWARE_CASE_WITH(name, "")

/* Skips unless the kernel, asked directly, counts known work. Pins the case to one CPU. */
void need_working_pmu(void);

/* Skips unless overflows interrupt. In the lab, also makes those of general counters come soon. */
void need_overflows(void);

bool in_lab(void);

/* For what needs exact counts, a quiet machine or a change of its settings. */
void need_lab(void);

/* Opens a user-mode hardware event on this thread, without the library; -1 on failure. */
int open_raw(struct perf_event_attr attr, int leader);

/* Within 0.01% in the lab. Hardware also counts a few for each interrupt, more in a hypervisor. */
#define assert_about(value, expected) check_about(value, expected, #value, __FILE__, __LINE__)
void check_about(uint64_t value, uint64_t expected, const char *what, const char *file, int line);
