/* Tries a story's faults in turn, each in a process of its own. */
#pragma once

#include "steps.h"

#define EVERY_CALL UINT32_MAX

#define FAULTS_CASE(name) CASE_WITH(name, .seconds = 200, .may_leak = true)

/* The quick form takes about `quick_calls` calls, evenly spread from one that the seed chooses. */
void try_each_fault(void (*story)(void), unsigned quick_calls);
