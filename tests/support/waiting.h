/* Tests wait for conditions, not for time. */
#pragma once

#include "cases.h"

#define MILLISECOND      UINT64_C(1000000)
#define SECOND           (1000 * MILLISECOND)
#define PATIENCE_SECONDS 15

#define WAIT_UNTIL(condition)                                                                      \
    for (const uint64_t deadline_ = deadline_in(PATIENCE_SECONDS); !(condition);)                  \
    pause_or_give_up(deadline_, #condition, __FILE__, __LINE__)

void pause_or_give_up(uint64_t deadline, const char *condition, const char *file, int line);

uint64_t now_ns(void);
uint64_t thread_cpu_ns(void);
uint64_t deadline_in(unsigned seconds);

/* Only for showing that something does not happen: a slow machine then errs towards passing. */
void sleep_ms(unsigned milliseconds);

/* A positive number, or `otherwise`. */
unsigned number_from_environment(const char *name, unsigned otherwise);
