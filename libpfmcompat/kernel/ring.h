/* perf_event's ring of records, and the samples in it. */
#pragma once

#include "kernel/kernel.h"
#include "proto/regmask.h"
#include "proto/sample.h"
#include "support/sys.h"

#define RING_SAMPLE_TYPE                                                                           \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |      \
     PERF_SAMPLE_READ)
#define RING_READ_FORMAT                                                                           \
    (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The instruction pointer, in sample_regs_user. */
#ifdef __aarch64__
#define USER_REGISTER_IP BIT(32)
#else
#define USER_REGISTER_IP BIT(8)
#endif

/* A group may also have a leader that no PMD counts, and further terms of a sum. */
#define RING_MAX_MEMBERS (MAX_COUNTERS + 4)

/* A group in RING_READ_FORMAT, from read() or from a sample. The leader comes first. */
struct group_reading {
    uint64_t members;
    uint64_t enabled;
    uint64_t running;
    uint64_t counts[RING_MAX_MEMBERS];
};

/* Calls kernel->read and keeps errno. It is inline for the reason that sys_inline gives. */
static inline ssize_t kernel_read_group(int fd, struct group_reading *reading)
{
    if (kernel == &linux_kernel)
        return sys_inline(SYS_read, fd, (long)reading, sizeof(*reading), 0);

    const int saved_errno = errno;
    const ssize_t result = kernel->read(fd, reading, sizeof(*reading));
    errno = saved_errno;
    return result;
}

/* Enables or disables a group in the same way. */
static inline int kernel_turn_group(int leader, bool on)
{
    const unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    if (kernel == &linux_kernel)
        return (int)sys_inline(SYS_ioctl, leader, (long)request, 0, 0);

    const int saved_errno = errno;
    const int result = kernel->ioctl(leader, request, 0);
    errno = saved_errno;
    return result;
}

struct ring_record {
    uint64_t id; /* of the event; all that a RING_THROTTLE has */
    /*
     * These are of a RING_SIDEBAND, which also has the sample's tid. An exit ends an exec if no
     * mapping lies between the two: the kernel has taken the thread's events away.
     */
    size_t size;
    bool ends_exec;
    uint64_t since_exec;
    struct sample sample;
    struct group_reading reading;
};

struct ring {
    struct perf_event_mmap_page *page; /* NULL if nothing is mapped */
    size_t size;                       /* of the records' part: 0, or a power of two */
    const uint64_t *words;
    uint64_t tail;
    uint64_t released; /* the tail as the kernel knows it */
    uint64_t head;     /* where the pass under way ends */
    size_t margin;     /* by which a sideband record may be longer than a sample */
    uint32_t exec_tid; /* 0 unless the latest sideband record was an exec */
    uint64_t exec_time;
    bool overran; /* the latest pass found the ring so full that samples may have been dropped */
    bool has_ever_overrun;
    bool ends_with_exit; /* the latest sideband record was an exit that followed no exec */
};

/*
 * Maps the header page of `fd` and up to `size` bytes of ring: fewer where locked memory runs
 * short, but at least `least` and a page, unless `size` is 0. Returns 0 or a negative errno.
 */
int ring_map(struct ring *ring, int fd, size_t size, size_t least);
void ring_unmap(struct ring *ring);

bool ring_has_records(const struct ring *ring);

/* Starts a pass over what the ring holds now. False if that is nothing. */
bool ring_begin(struct ring *ring);

enum ring_item {
    RING_END, /* of the pass */
    RING_SAMPLE,
    RING_THROTTLE,
    RING_SIDEBAND, /* a mapping, a command, a fork or an exit */
};

/*
 * `sample_type` is RING_SAMPLE_TYPE, perhaps without its time, id or reading, and any further bits.
 * Other records are skipped, LOST among them: losses are worked out from the counts.
 */
enum ring_item ring_next(struct ring *ring, uint64_t sample_type, struct ring_record *record);

/* Copies the record that ring_next has just returned. */
void ring_copy_latest(const struct ring *ring, size_t size, void *to);
