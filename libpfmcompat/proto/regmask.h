/* Sets of registers: bit n stands for PMC n or PMD n. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t regmask;

/* The most counters that a PMU model offers at once. */
#define MAX_COUNTERS 8

#define REGMASK_BITS 64
#define BIT(n)       (UINT64_C(1) << (n))

static inline bool has_bit(regmask mask, unsigned n)
{
    return n < REGMASK_BITS && (mask >> n & 1) != 0;
}

/* Masks are sparse, and the builtin is a library call for a CPU that may lack the instruction. */
static inline unsigned bit_count(regmask mask)
{
    unsigned count = 0;

    for (; mask != 0; mask &= mask - 1)
        count++;
    return count;
}

/* The lowest bit at or above `from`, or REGMASK_BITS. */
static inline unsigned next_bit(regmask mask, unsigned from)
{
    const regmask rest = from < REGMASK_BITS ? mask >> from : 0;

    return rest != 0 ? from + (unsigned)__builtin_ctzll(rest) : REGMASK_BITS;
}

/* The mask is evaluated once. The outer loop only declares `n`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `n` is being declared
#define FOR_EACH_BIT(n, mask)                                                                      \
    for (unsigned n = 0, n##_pass = 0; n##_pass == 0; n##_pass++)                                  \
        for (regmask n##_rest = (mask);                                                            \
             n##_rest != 0 && ((n) = (unsigned)__builtin_ctzll(n##_rest) % REGMASK_BITS, true);    \
             n##_rest &= n##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)
