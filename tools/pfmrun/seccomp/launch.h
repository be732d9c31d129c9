#pragma once

#include "program.h"

/* Runs the program under the seccomp filter, and ends as the program ends. */
_Noreturn void launch_behind_seccomp(const struct program *program);
