/* What this process holds. Every CASE is checked with these. */
#pragma once

#include <stdint.h>

struct resources {
    unsigned descriptors;
    unsigned threads;
    unsigned buffers;      /* mappings of a perf ring or a memfd */
    uint64_t mapped_bytes; /* of every kind; steady only after a first context has come and gone */
};

struct resources resources_now(void);

/* Waits for the descriptors, threads and buffers: the engine's thread lingers for a moment. */
void assert_resources_return_to(const struct resources *before);
