/* Checks pointers into this process's own memory, so that a bad one is EFAULT and no crash. */
#pragma once

#include "support/sys.h"

#define CHECKED_RANGES 16

/* A check costs a system call, so each thread remembers the ranges that passed. */
extern THREAD_LOCAL uint64_t pointers_checked[CHECKED_RANGES];

bool pointers_probe(uint64_t address, size_t size, bool for_writing);

/* One word, so that a signal handler cannot see half of it. 0 for a range too large to describe. */
static inline uint64_t pointers_key(uint64_t address, size_t size, bool for_writing)
{
    return address >> 48 == 0 && size >> 15 == 0 ? address << 16 | size << 1 | for_writing : 0;
}

static inline uint64_t *pointers_slot(uint64_t key)
{
    return &pointers_checked[key * UINT64_C(0x9e3779b97f4a7c15) >> 60];
}

static inline bool pointers_allow(uint64_t address, size_t size, bool for_writing)
{
    const uint64_t key = pointers_key(address, size, for_writing);

    return (key != 0 && *pointers_slot(key) == key) || pointers_probe(address, size, for_writing);
}
