/*
 * Work that causes a known number of events, with or without a PMU. Tests write amd64 event codes,
 * as old programs do, and WORKLOAD_MAP, the PFMCOMPAT_MAP of every case, makes them exact events.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum event {
    /* Writes to one of four watched words. Always exact, but a thread has about four slots. */
    EVENT_A = 0xc2,
    EVENT_B = 0xc3,
    EVENT_C = 0xc4,
    EVENT_D = 0xc5,
    /* Exact in a worker. Elsewhere, code that runs for the first time adds a few. */
    EVENT_FAULTS = 0xc0,
    EVENT_CLOCK = 0x76, /* nanoseconds on a CPU */
};

/* Free in every kind of executable, and under the sanitizers. */
#define WATCHED_ADDRESS 0x70000000
#define WORKLOAD_MAP                                                                               \
    "RETIRED_BRANCH_INSTRUCTIONS=mem:0x70000000:w,"                                                \
    "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS=mem:0x70000040:w,"                                   \
    "RETIRED_TAKEN_BRANCH_INSTRUCTIONS=mem:0x70000080:w,"                                          \
    "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED=mem:0x700000c0:w,"                             \
    "RETIRED_INSTRUCTIONS=page-faults,CPU_CLK_UNHALTED=task-clock"

/* Maps the watched words. A CASE and a worker have it done for them. */
void workload_prepare(void);

/* Causes `count` events in the calling thread, in user mode; for the clock, at least so many. */
void cause(enum event event, uint64_t count);

/* Whether a sample of a watched word or a page fault may have this address. */
bool is_workload_address(uint64_t ip);
