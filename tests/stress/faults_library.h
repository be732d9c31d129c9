/* What the stories share whose engine is in their own process. */
#pragma once

#include "trials.h"

#include <perfmon/pfmcompat.h>
#include <sys/mman.h>

#define PMC(number, set, event)                                                                    \
    (&(pfarg_pmc_t){.reg_num = (number), .reg_set = (set), .reg_value = pmc_for(event)})
#define PMD(number, set) (&(pfarg_pmd_t){.reg_num = (number), .reg_set = (set)})
#define ON(target)       (&(pfarg_load_t){.load_pid = (uint32_t)(target)})

/* These three are given up after the story, unless it has done so. */
extern int fd;
extern void *mapping;
extern struct worker worker;
extern bool has_killed_worker;

extern pfarg_pmd_t reading; /* by read_one */
extern pfarg_pmd_t sampled;
extern pfm_dfl_smpl_arg_t format;

uint64_t pmc_for(enum event event);
int create(uint32_t flags, uint64_t buffer_size);
int read_one(unsigned number, unsigned set);

/* Whether a warning has said so, and why. */
bool message_is_lost(void);

/* A story for either end of the call. */
void call_from_a_forked_child(void);

void try_in_library(enum victim victim, void (*story)(void), unsigned quick_calls);
