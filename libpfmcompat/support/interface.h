/* Figures that /sys/kernel/perfmon announces, and that the frontends and the engine keep to. */
#pragma once

#define PERFMON_SYSCALL_BASE 8000
#define ARG_MEM_MAX          4096 /* bytes in a vector, in default mode */
