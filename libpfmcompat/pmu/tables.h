/* The event tables of the old models and of this CPU. */
#pragma once

#include "pmu/model.h"
#include "pmu/table.h"

/* Codes of the events of Intel's fixed counters. The last is no event select's, as in Linux. */
#define CODE_INSTRUCTIONS     UINT64_C(0xc0)
#define CODE_CORE_CYCLES      UINT64_C(0x3c)
#define CODE_REFERENCE_CYCLES UINT64_C(0x300)
/* Core 2 has the last as a mask of CPU_CLK_UNHALTED too. */
#define MASK_REFERENCE UINT64_C(0x300)

/* Its masks belong in a register that is never available. */
#define NEHALEM_OFF_CORE 0xb7

/* Reads them all; for translation_prepare. 0, or a refusal. */
int tables_load(void);

const struct table *table_of_model(const struct model *model);

/* Empty if libpfm4 does not know that kind of core, or if there is no PMU. */
const struct table *table_of_host(unsigned core_type);

/* Whether this CPU is the model itself, so that its codes mean the same. */
bool host_is_model(const struct model *model);

/* By a name of `length` bytes in any case, or NULL. */
const struct event *table_find(const struct table *table, const char *name, size_t length);

bool is_named(const char *name, const char *text, size_t length);
