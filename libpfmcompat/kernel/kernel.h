/*
 * The only way to perf_event and to the files that describe it. Tests put a scripted PMU behind
 * it by setting `kernel` before the first context is made. Every call is safe in a signal handler.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Results are negative errnos on failure. */
struct kernel_ops {
    /* A descriptor that can be polled, and that closes on exec. */
    int (*open)(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader);
    /* ENABLE, DISABLE, PERIOD, SET_OUTPUT and ID. */
    int (*ioctl)(int fd, unsigned long request, uintptr_t argument);
    ssize_t (*read)(int fd, void *values, size_t size);
    /* The header page, and after it the ring if `size` leaves room for one. */
    int (*map)(int fd, size_t size, struct perf_event_mmap_page **page);
    void (*unmap)(struct perf_event_mmap_page *page, size_t size);
    /* Each sample raises `signal` in thread `tid`; with signal 0, no longer. */
    int (*signal_samples)(int fd, pid_t tid, int signal);
    /* Whether the event's thread has exited. Its page must be mapped. */
    bool (*has_ended)(int fd);
    void (*close)(int fd);
    /* As sys_read_text: for files under /sys and /proc/sys, and /proc/cpuinfo. */
    ssize_t (*read_text)(const char *path, char *text, size_t size);
};

extern const struct kernel_ops linux_kernel;
extern const struct kernel_ops *kernel;

/* What selects an event in a perf_event_attr. */
struct kernel_event {
    uint32_t type;
    uint32_t bp_type;
    uint64_t config;
    uint64_t config1; /* bp_addr for a breakpoint */
    uint64_t config2; /* bp_len for a breakpoint */
    uint8_t precise_ip;
    bool user;
    bool kernel;
    bool own_pmu; /* as IBS: it cannot share a group with the core's events, and takes no filter */
};

/* Initialises a kernel_event that counts nothing, and needs the least permission. */
#define KERNEL_DUMMY                                                                               \
    {                                                                                              \
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .user = true                    \
    }

/* An attr that counts `event` and is otherwise zero. */
struct perf_event_attr kernel_attr(const struct kernel_event *event);

/* perf_event_paranoid, or INT_MAX if this kernel has no perf_event. */
int kernel_paranoid_level(void);

/*
 * Explains why opening `attr`, which users know as `name`, failed with `error`: the true cause
 * and the remedy. Returns the contract's errno for it, negated.
 */
int kernel_refuse_open(int error, const struct perf_event_attr *attr, pid_t tid, int cpu,
                       const char *name);
