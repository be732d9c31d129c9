/* A program's own rdpmc instruction, which faults while no counter's page is mapped. */
#pragma once

#include "proto/call.h"

/* Returns 0, or refuses such a program on a host where the instruction never faults. */
int rdpmc_check_host(void);

/*
 * Gives what the instruction gave on the old PMU for `counter`, the value of ECX, on the caller's
 * thread or else on `cpu`. Returns 0 or a refusal. Safe in a signal handler.
 */
int rdpmc_read(const struct caller *caller, int cpu, uint32_t counter, uint64_t *value);
