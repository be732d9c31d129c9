/* pfminfo's two commands on events. They need pmu_prepare, and give the exit status. */
#pragma once

#include <stdbool.h>

#define EXIT_BAD_INPUT 2

/* `pattern` is a part of a name or a glob, in any case; NULL lists all. */
int list_events(const char *pattern, bool json);

int explain(const char *name_or_value, bool json);

/* Prints "pfminfo: " and a line on standard error; gives EXIT_BAD_INPUT. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
