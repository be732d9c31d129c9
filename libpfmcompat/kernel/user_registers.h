/*
 * Each architecture's instructions for user_read.h:
 *
 *   user_registers_are_open   whether the kernel lets this thread at the counters right now
 *   user_register             a counter, by the perf page's index less one
 *   user_clock                the clock that the page's times are scaled from
 */
#pragma once

#include "support/sys.h"

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)

/* cap_user_rdpmc tells the truth here. */
static inline bool user_registers_are_open(void)
{
    return true;
}

static ALWAYS_INLINE bool user_register(uint32_t number, uint64_t *value)
{
    /* The prefix does nothing, but lets hooks/rdpmc.c tell this instruction from a program's. */
#ifdef __x86_64__
    __asm__ volatile("ds rdpmc; shl $32, %%rdx; or %%rdx, %%rax"
                     : "=a"(*value)
                     : "c"(number)
                     : "rdx", "cc");
#else
    __asm__ volatile("ds rdpmc" : "=A"(*value) : "c"(number));
#endif
    return true;
}

static inline uint64_t user_clock(void)
{
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

#define USER_MRS(name, value) __asm__ volatile("mrs %0, " name : "=r"(value))

/*
 * With kernel.perf_user_access off, the page still has cap_user_rdpmc, and a running event looks
 * like a waiting one. The enable register, which any thread may read, tells them apart.
 */
static inline bool user_registers_are_open(void)
{
    uint64_t permissions;

    USER_MRS("pmuserenr_el0", permissions);
    return permissions != 0;
}

#define USER_COUNTER(n)                                                                            \
    case n:                                                                                        \
        USER_MRS("pmevcntr" #n "_el0", *value);                                                    \
        return true;
#define USER_COUNTERS(a, b, c, d, e)                                                               \
    USER_COUNTER(a) USER_COUNTER(b) USER_COUNTER(c) USER_COUNTER(d) USER_COUNTER(e)

/* The register is part of the instruction. Selecting one by number would race with the kernel. */
static ALWAYS_INLINE bool user_register(uint32_t number, uint64_t *value)
{
    switch (number) {
        USER_COUNTERS(0, 1, 2, 3, 4)
        USER_COUNTERS(5, 6, 7, 8, 9)
        USER_COUNTERS(10, 11, 12, 13, 14)
        USER_COUNTERS(15, 16, 17, 18, 19)
        USER_COUNTERS(20, 21, 22, 23, 24)
        USER_COUNTERS(25, 26, 27, 28, 29)
        USER_COUNTER(30)
    case 31:
        USER_MRS("pmccntr_el0", *value);
        return true;
    default:
        return false;
    }
}

static inline uint64_t user_clock(void)
{
    uint64_t ticks;

    USER_MRS("cntvct_el0", ticks);
    return ticks;
}

#else

static inline bool user_registers_are_open(void)
{
    return false;
}

static ALWAYS_INLINE bool user_register(uint32_t number, uint64_t *value)
{
    (void)number;
    (void)value;
    return false;
}

static inline uint64_t user_clock(void)
{
    return 0;
}

#endif
