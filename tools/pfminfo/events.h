/* pfminfo's two commands on events. They need pmu_prepare, and give the exit status. */
#pragma once

#include <stdbool.h>

/* `pattern` is a part of a name or a glob, in any case; NULL lists all. */
int list_events(const char *pattern, bool json);

int explain(const char *name_or_value, bool json);
