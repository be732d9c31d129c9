/* Masks of 32 bits, such as sets of registers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BIT(n) (UINT32_C(1) << (n))

static inline bool has_bit(uint32_t mask, unsigned n)
{
    return n < 32 && (mask & BIT(n)) != 0;
}

static inline unsigned bit_count(uint32_t mask)
{
    return (unsigned)__builtin_popcount(mask);
}

/* The lowest bit at or above `from`, or 32. */
static inline unsigned next_bit(uint32_t mask, unsigned from)
{
    return (unsigned)__builtin_ctzll(((uint64_t)mask | UINT64_C(1) << 32) >> from << from);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `n` is being declared
#define FOR_EACH_BIT(n, mask)                                                                      \
    for (unsigned n = next_bit(mask, 0); (n) < 32; (n) = next_bit(mask, (n) + 1))
// NOLINTEND(bugprone-macro-parentheses)
