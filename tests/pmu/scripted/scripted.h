/*
 * A scripted perf_event behind kernel/kernel.h, for machines and faults that are not at hand.
 * Nothing is counted but the work that a test describes:
 *
 *     scripted_use(&SCRIPTED_ZEN)->watchdog = true;     before the library's first call
 *     ... create, load and start a context ...
 *     SCRIPTED_RUN(.steps = 1000);
 *
 * A step takes 1 ns and SCRIPTED_CYCLES_PER_STEP cycles, and is one event of every other hardware
 * kind. The library probes the host once per process, so each scenario needs a CASE of its own.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define SCRIPTED_CYCLES_PER_STEP 3
#define SCRIPTED_PMUS            "/sys/bus/event_source/devices/"
#define SCRIPTED_ATOM_TYPE       10
/* While this file exists, IBS refuses single threads, as it did before Linux 6.2. */
#define SCRIPTED_IBS_FOR_CPUS_ONLY "ibs_op/for_cpus_only"

#define SCRIPTED_IBS_TYPE 11

struct scripted_file {
    const char *path; /* under SCRIPTED_PMUS unless it begins with a slash */
    const char *text;
};

struct scripted_core {
    uint32_t type;
    unsigned counters; /* general ones */
    uint32_t lacks;    /* bit n: generic hardware event n gives ENOENT */
};

struct scripted_machine {
    const struct scripted_file *files; /* they end with a NULL path */
    unsigned core_types;               /* 0 with no PMU; CPU n is of type n % core_types */
    struct scripted_core cores[2];
    bool has_fixed; /* counters for instructions, cycles and reference cycles */
    unsigned max_precise_ip;

    int paranoid;
    bool capable;          /* the process has CAP_PERFMON */
    bool watchdog;         /* it holds the fixed cycle counter, or else a general one */
    unsigned taken;        /* general counters that another tool holds; may change at any time */
    bool dead;             /* hardware events open and run, but count nothing */
    bool cannot_sample;    /* the kernel knows that there is no overflow interrupt */
    bool never_interrupts; /* it does not know */
    bool stale_precise_counts; /* as from Linux 6.14: a PEBS sample's own count is a period old */
    uint64_t least_period;     /* a shorter one gives EINVAL */
    size_t lockable_pages;     /* mapping more gives EPERM; 0 for no limit */
    uint64_t enable_ns;        /* a thread's own time in each enable, after its event has begun */

    /* Work that a thread does unprompted, before each disable. */
    uint64_t steps_per_disable;
    uint64_t software_events_per_disable;
};

extern const struct scripted_machine SCRIPTED_NO_PMU;
extern const struct scripted_machine SCRIPTED_SKYLAKE;         /* 4 counters, PEBS */
extern const struct scripted_machine SCRIPTED_SAPPHIRE_RAPIDS; /* 8, and mem-loads-aux */
extern const struct scripted_machine SCRIPTED_ALDER_LAKE;      /* hybrid: 8 and 6 */
extern const struct scripted_machine SCRIPTED_OPTERON;         /* family 10h itself: 4 */
extern const struct scripted_machine SCRIPTED_ZEN;             /* Zen 3: 6, and IBS */

/* Puts the script behind `kernel`. Gives the live copy of `preset`, for the test to change. */
struct scripted_machine *scripted_use(const struct scripted_machine *preset);

/* Adds or replaces a file; NULL text removes it. Both strings must last. */
void scripted_set_file(const char *path, const char *text);

struct scripted_work {
    uint64_t steps;
    uint64_t software_events; /* page faults and the like, after the steps */
    pid_t tid;                /* 0 for the caller */
    int cpu;
    bool in_kernel;
    bool throttled; /* groups that sample stand still, between a THROTTLE and an UNTHROTTLE */
    bool dropped;   /* its samples find no room, and a LOST record comes before the next record */

    /* What its samples say. */
    uint64_t ip;
    uint64_t skid_ip; /* in the kernel, where a user-only counter's interrupt has arrived */
    uint64_t address;
    uint64_t weight;
    uint64_t data_source;
};

void scripted_run(const struct scripted_work *work);
#define SCRIPTED_RUN(...) scripted_run(&(struct scripted_work){__VA_ARGS__})

/* The thread's events stop and hang up, as at its exit. With -1, those of all CPUs stop. */
void scripted_end_thread(pid_t tid);

/* Writes a record with `size` bytes of filler, a multiple of 8, to every ring. */
void scripted_write_record(uint32_t type, size_t size);

/* How many samples the events have taken. */
unsigned scripted_samples(void);

/* How many records have been split over the end of a ring. */
unsigned scripted_wrapped_records(void);

enum scripted_call {
    SCRIPTED_OPEN,
    SCRIPTED_IOCTL,
    SCRIPTED_READ,
    SCRIPTED_MAP,
    SCRIPTED_SIGNAL,
    SCRIPTED_CALL_KINDS,
};

/* The nth such call from now, counting from 1, fails with `error`. 0 cancels. */
void scripted_fail(enum scripted_call call, unsigned nth, int error);
bool scripted_failure_is_pending(enum scripted_call call);
unsigned scripted_calls(enum scripted_call call);

unsigned scripted_open_events(void);
size_t scripted_mapped_pages(void);

/* The nth oldest open hardware event, with the period in force; NULL past the last. */
const struct perf_event_attr *scripted_hardware_event(unsigned nth);

/*
 * Turns user-space reads on and serves rdpmc from the script, by catching the fault. Skips the case
 * where the instruction does not fault. As on hardware, a thread gets whatever is in its own
 * counter, whosever page it has read. `during`, unless NULL, runs inside each rdpmc, after the
 * value is taken.
 */
void scripted_serve_rdpmc(void (*during)(void));
unsigned scripted_rdpmc_count(void);
