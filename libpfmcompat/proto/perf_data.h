/*
 * The records of perf's pipe format that pfmfs writes to perf.data and pfmreport reads. The format
 * is described in Linux's tools/perf/Documentation/perf.data-file-format.txt.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_DATA_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

struct perf_pipe_header {
    uint64_t magic;
    uint64_t size; /* of this header */
};

/* These record types are perf's own, not the kernel's. */
#define PERF_DATA_ATTR           64
#define PERF_DATA_FINISHED_ROUND 68
#define PERF_DATA_EVENT_UPDATE   78
#define PERF_DATA_UPDATE_NAME    2

#define PERF_DATA_SAMPLE_TYPE                                                                      \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define PERF_DATA_MEM_SAMPLE_TYPE                                                                  \
    (PERF_DATA_SAMPLE_TYPE | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

/* An event's id holds a serial number, then its set and its PMD. */
#define PERF_DATA_ID(serial, set, pmd) ((uint64_t)(serial) << 32 | (uint64_t)(set) << 16 | (pmd))

/* The kernel's own mapping has this name. Its `ino` and `ino_generation` hold the boot id. */
#define PERF_DATA_KERNEL "[kernel.kallsyms]_stext"

/* A mapping of this name covers addresses whose contents changed at an unknown time. */
#define PERF_DATA_REPLACED "[replaced meanwhile]"

struct perf_attr_record {
    struct perf_event_header header;
    struct perf_event_attr attr;
    uint64_t id;
};

/* The name follows this record, and likewise the COMM and MMAP2 records. */
struct perf_update_record {
    struct perf_event_header header;
    uint64_t kind;
    uint64_t id;
};

/* Then come the address of a memory sample, CPU and period, and a memory sample's weight and
 * source. */
struct perf_sample_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time;
};

/* perf ignores the 32 bits after a sample's CPU, which here hold the digest of the memory source.
 */
struct perf_sample_cpu {
    uint32_t cpu;
    uint8_t operation, level;
    uint16_t flags;
};

/* Every kernel record but a sample ends with these fields. */
struct perf_sample_id {
    uint32_t pid, tid;
    uint64_t time;
    uint64_t cpu;
    uint64_t id;
};

struct perf_comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct perf_task_record {
    struct perf_event_header header;
    uint32_t pid, ppid, tid, ptid;
    uint64_t time;
};

/* With `lost` 0 the sampling buffer was full; otherwise that many records of mappings were lost. */
struct perf_lost_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t lost;
};

struct perf_lost_samples_record {
    struct perf_event_header header;
    uint64_t lost;
};

#define PERF_DATA_MISC_BUILD_ID (1 << 14) /* PERF_RECORD_MISC_MMAP_BUILD_ID, of Linux 5.12 */

struct perf_mmap2_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t ino, ino_generation;
        };
        struct {
            uint8_t build_id_size, unused[3], build_id[20];
        };
    };
    uint32_t protection, flags;
};
