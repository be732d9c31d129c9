/* One spelling for every tool. Each name is one word, since pfmfs prints them in columns. */
#pragma once

#include <perfmon/pfmcompat.h>

static inline const char *memory_level_name(unsigned level, const char *unknown)
{
    static const char *const NAMES[] = {
        [PFMC_MEM_LEVEL_L1] = "l1",
        [PFMC_MEM_LEVEL_L2] = "l2",
        [PFMC_MEM_LEVEL_L3] = "l3",
        [PFMC_MEM_LEVEL_L4] = "l4",
        [PFMC_MEM_LEVEL_FILL_BUFFER] = "fill-buffer",
        [PFMC_MEM_LEVEL_OTHER_CACHE] = "other-cache",
        [PFMC_MEM_LEVEL_RAM] = "ram",
        [PFMC_MEM_LEVEL_PERSISTENT] = "persistent",
        [PFMC_MEM_LEVEL_IO] = "io",
        [PFMC_MEM_LEVEL_UNCACHED] = "uncached",
    };

    return level > 0 && level < sizeof(NAMES) / sizeof(NAMES[0]) ? NAMES[level] : unknown;
}
