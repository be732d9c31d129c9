/* What the kernel says about the moment of an overflow. */
#pragma once

#include <stdint.h>

struct sample {
    uint64_t ip;
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    /* Only a memory sample has these three. */
    uint64_t address;
    uint64_t latency;
    uint64_t data_source;
};
