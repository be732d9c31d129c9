/* Random numbers that repeat. STRESS_SEED chooses them (1). */
#pragma once

#include <stdint.h>

struct dice {
    uint64_t state;
};

/* Each stream of one seed gives other numbers. */
struct dice dice_for(unsigned stream);

/* From `least` to `most`, both included. Safe in a signal handler. */
unsigned roll(struct dice *dice, unsigned least, unsigned most);
