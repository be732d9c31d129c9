/* Steady work for the measured thread. */
#pragma once

#include <stddef.h>

/* Causes `count` page faults. */
void load_faults(size_t count);

/* Computes for about 0.1 ms a step: three quarters in hot_function, the rest in warm_function. */
void load_compute(size_t steps);
