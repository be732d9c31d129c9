/* Stands in for x86's counter and clock instructions, by catching the fault that they raise. */
#pragma once

#include <stdint.h>

/* From now on `counter` answers rdpmc. Skips the case where the instruction does not fault. */
void trap_rdpmc(uint64_t (*counter)(uint32_t number));

/* After trap_rdpmc: `clock` answers this thread's rdtsc, until it is called with NULL. */
void trap_rdtsc(uint64_t (*clock)(void));
