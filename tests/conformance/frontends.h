/* How the frontends differ. The same cases run through each; TEST_FRONTEND names the one in use. */
#pragma once

#include <stdbool.h>

struct frontend {
    const char *name;
    /* Calls are system calls, so a creation also stores its descriptor where libpfm 2.2 looks. */
    bool raw;
    /*
     * The engine is inside the program. It then acts in the monitored thread at the overflow,
     * brings buffers up to date when a wait returns, and ends with the program's exec.
     */
    bool inside;
};

const struct frontend *frontend(void);

/* Skips a case about the engine's place in the program, and says what seccomp does instead. */
void need_engine_inside(const char *difference);
