/* Reading PMDs, and judging whether their counts can be trusted. */
#pragma once

#include "contract/contract.h"

int64_t reading_read_pmds(struct context *context, const struct caller *caller, struct call *call);

/* Refuses a counter that has missed events because the kernel failed us. */
int reading_check_spoiled(const struct set *set, unsigned pmd);

/* Whether a read would give neither an error nor a new notice. */
bool reading_needs_no_word(struct set *set, unsigned pmd);

/* For a program that only samples, and so never reads the PMD that would tell it. */
void reading_warn_of_missed_samples(struct set *set);
