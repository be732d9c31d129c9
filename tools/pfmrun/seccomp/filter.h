/* The seccomp filter, which the launcher loads for a static program and the stub for its own. */
#pragma once

#include <linux/audit.h>
#include <linux/seccomp.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* By these calls a new program sets up its thread pointer, before it has any signal handler. */
#define X86_64_ARCH_PRCTL    158
#define X86_64_ARCH_SET_FS   0x1002
#define I386_SET_THREAD_AREA 243

/* The name under which pfmrun runs as a supervisor. The stub starts it so, with a link as input. */
#define SUPERVISOR_NAME "pfmcompat-door"

/* Puts this process and its descendants under the filter. Returns the listener or -errno. */
int filter_load(void);
