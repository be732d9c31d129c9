/* The names of a context's flags, in `ctl` and in `status`. */
#pragma once

#include <perfmon/perfmon.h>

static const struct context_flag {
    const char *name;
    uint32_t bit;
} CONTEXT_FLAGS[] = {
    {"notify-block", PFM_FL_NOTIFY_BLOCK},
    {"system-wide", PFM_FL_SYSTEM_WIDE},
    {"no-msg", PFM_FL_OVFL_NO_MSG},
};
