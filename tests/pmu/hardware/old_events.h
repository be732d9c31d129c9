/* Hardware events, asked for as old programs do, and with no stand-ins. */
#pragma once

#include "support.h"

#include <perfmon/pfmcompat.h>

#define UNMAPPED_CASE(name) CASE_WITH(name, .env = "PFMCOMPAT_MAP=")
#define MODEL_CASE(name, model_name)                                                               \
    CASE_WITH(name, .env = "PFMCOMPAT_MAP= PFMCOMPAT_PMU=" model_name)

/* Event selects of the amd64 model. */
#define SELECT(code)  ((uint64_t)(code) | PMC_ENABLE | PMC_USER)
#define INSTRUCTIONS  SELECT(0xc0)
#define CYCLES        SELECT(0x76)
#define BRANCHES      SELECT(0xc2)
#define BRANCH_MISSES SELECT(0xc3)
#define FLOPS         SELECT(0x5b03) /* PAPI_FP_OPS */

void count_on(int fd, unsigned pmd, uint64_t select);
void sample_on(int fd, unsigned pmd, uint64_t select, uint64_t period);

/* A new context with the event on PMD 0, loaded on the calling thread and started. */
int count_myself(uint64_t select);

/* Dispatches an event for user mode through the event API and writes its PMCs. Gives its PMD. */
unsigned dispatch_named(int fd, const char *name);

/* The same for the model's own instruction event, with its PMD at 0. */
unsigned dispatch_instructions(int fd);

/* These give the call's result. */
int try_write_pmc(int fd, unsigned pmc, uint64_t value);
int try_read_pmd(int fd, unsigned pmd);

/* Loads and starts, and gives the errno of whichever fails, or 0. */
int error_of_load_and_start(int fd, pid_t target);

#define assert_last_error_has(text) check_last_error(text, __FILE__, __LINE__)
void check_last_error(const char *text, const char *file, int line);
