/* What monitor.c tells the case that started it. */
#pragma once

#include <sys/types.h>

#define MONITOR_REPORT_FD 100
#define MONITOR_PERIOD    20
#define MONITOR_HITS      1000

enum stage {
    STAGE_LAUNCHED, /* nothing has been reported */
    STAGE_FORKED,
    STAGE_SAMPLING,
    STAGE_TARGET_KILLED,
    STAGE_DONE,
};

struct report {
    enum stage stage;
    pid_t monitor;
    pid_t target;
    unsigned samples;
};
