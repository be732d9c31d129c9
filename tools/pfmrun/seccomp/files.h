/* /sys/kernel/perfmon for the programs under the filter. */
#pragma once

#include "seccomp/filter.h"
#include "seccomp/request.h"

/* Answers a call that names a path in that tree, and passes any other on to the kernel. */
void files_serve(struct request *request, struct trapped_call call);
