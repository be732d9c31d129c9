/* What a load's `load_pid` names. Each fills in a target that is not yet attached, or refuses. */
#pragma once

#include "contract/contract.h"

int identity_of_thread(uint32_t load_pid, const struct caller *caller, struct target *target);
int identity_of_cpu(uint32_t load_pid, const struct caller *caller, struct target *target);
