/* For cases on a real PMU driver: the lab's, or this machine's if it has one. */
#pragma once

#include "instructions.h"
#include "old_events.h"

#include <linux/perf_event.h>

#define MILLION UINT64_C(1000000)
#define WORK    (100 * MILLION)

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

/* For codes that mean something else on Intel, and are refused there unless a model is chosen. */
#define AMD64_CASE(name) HARDWARE_CASE_WITH(name, "PFMCOMPAT_PMU=amd64")

/* Skips unless the kernel, asked directly, counts known work. Pins the case to one CPU. */
void need_working_pmu(void);

/* Skips unless overflows interrupt. In the arm64 lab, also makes those of general counters come
 * soon. */
void need_overflows(void);

bool in_lab(void);
bool lab_cpu_is(const char *name);

/* How many instructions late the lab's interrupts come. */
uint64_t lab_skid(void);

/* The lab's cycles for each instruction; twice as many on an E-core. */
uint64_t lab_cycles_per_instruction(void);

/* For what needs exact counts, a quiet machine or a change of its settings. */
void need_lab(void);

/* For what depends on how soon the engine wakes, or on a thread's time. Skips on several of the
 * lab's CPUs. */
void need_true_time(void);
bool has_true_time(void);

void need_exact_interrupts(void);

/* Writes a number to a file of /proc/sys or /sys. For the lab alone. */
void change_setting(const char *path, int value);

/* The number that such a file begins with, or -1 if there is none. */
int setting(const char *path);

/* Has a worker run that many instructions. */
void have_work(const struct worker *worker, uint64_t instructions);

/* Loads the context on a worker, or on this thread for NULL, and counts WORK instructions. */
static inline void count_work(int fd, const struct worker *target)
{
    load_and_start(fd, target != NULL ? target->tid : gettid());
    if (target != NULL)
        have_work(target, WORK);
    else
        run_instructions(WORK);
    assert_ok(pfm_stop(fd));
}

/* Opens a user-mode hardware event on this thread, without the library; -1 on failure. */
int open_raw(struct perf_event_attr attr, int leader);

/* Within 0.01% in the lab. Hardware also counts a few for each interrupt, more in a hypervisor. */
#define assert_about(value, expected) check_about(value, expected, #value, __FILE__, __LINE__)
void check_about(uint64_t value, uint64_t expected, const char *what, const char *file, int line);
