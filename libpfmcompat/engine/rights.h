/* Events are opened with this process's capabilities, which a caller in another must not borrow. */
#pragma once

#include "proto/call.h"

int rights_check(const struct caller *caller, enum call_op op);
