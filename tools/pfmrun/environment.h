/* The environment that the program and its descendants get. A failure here ends pfmrun. */
#pragma once

#include <stdbool.h>

void environment_set(const char *name, const char *value);

/* Sets `name` to both parts, or to the one that is neither NULL nor empty. */
void environment_join(const char *name, const char *first, char separator, const char *second);

/* Adds `item` to the end of a list, unless it is there. */
void environment_append(const char *name, char separator, const char *item);

/* Makes dynamic programs load the stub, and find our libpfm.so.3. */
void environment_add_parts(void);

/*
 * A static libpfm can only be told its model by the real LIBPFM_FORCE_PMU. Once told, it makes
 * system calls, so `force` is for programs under the seccomp filter alone.
 */
void environment_choose_model(bool force);
