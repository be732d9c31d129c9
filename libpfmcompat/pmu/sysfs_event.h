/* Events as a PMU's directory in sysfs spells them. */
#pragma once

#include "kernel/kernel.h"

/* Sets the field that the PMU's format/ calls `name`. False if it is absent or too small. */
bool sysfs_event_set(const char *pmu, const char *name, uint64_t value, struct kernel_event *event);

/* Sets the type and the fields of the PMU's events/`name`. False if there is none. */
bool sysfs_event_read(const char *pmu, const char *name, struct kernel_event *event);
