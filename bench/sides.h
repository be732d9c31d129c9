/* The steps that rows share: ours, plain perf_event's, and running other programs. */
#pragma once

#include "bench.h"

#include <perfmon/pfmcompat.h>

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/types.h>

struct software_event {
    const char *name;
    uint64_t config;
};

/* The first is task-clock, the second page-faults. */
#define SOFTWARE_EVENTS 4
extern const struct software_event software_events[SOFTWARE_EVENTS];
#define TASK_CLOCK  (&software_events[0])
#define PAGE_FAULTS (&software_events[1])

/* With a buffer unless `buffer_size` is 0. */
int ours_create(uint32_t flags, uint64_t buffer_size);
pfarg_pmc_t ours_pmc(uint16_t number, const struct software_event *event);
/* A period of 0 counts. */
void ours_program(int fd, uint16_t set, uint16_t number, const struct software_event *event,
                  uint64_t period);
void ours_load(int fd, pid_t target);
void ours_load_and_start(int fd, pid_t target);
uint64_t ours_read(int fd, uint16_t set, uint16_t number);

/* User mode only. A leader, for which `leader` is -1, starts disabled. */
struct perf_event_attr peer_attributes(const struct software_event *event);
int peer_open(struct perf_event_attr attributes, pid_t target, int leader);

/* A child that waits for program_finish before it executes `argv`. */
struct program {
    const char *name;
    pid_t pid;
    int gate;
    FILE *output;
};

struct program program_prepare(const char *const argv[]);
/* Runs it to its end, and returns its output, which lasts until the next call. */
const char *program_finish(struct program program);

/* Skips the row unless perf works. */
void need_perf(void);

/* A folder for the row's files: the working directory from then on. */
void scratch_enter(void);
void scratch_remove(void);
