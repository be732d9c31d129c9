/* Refuses static and i386 programs in a build without the seccomp frontend. */
#include "seccomp/seccomp.h"

void launch_behind_seccomp(const struct program *program)
{
    fail(FAILURE_CANNOT_RUN,
         "%s: this pfmrun cannot serve static or i386 programs: that needs a build for x86-64 "
         "with the option seccomp",
         program->path);
}

void supervise_running_program(void)
{
    fail(FAILURE_CANNOT_RUN, "this pfmrun was built with no seccomp frontend");
}
