/* Work of an exact number of instructions, which QEMU runs quickly: it spends nothing on a NOP. */
#pragma once

#include <stdint.h>

#define INSTRUCTIONS_PER_ROUND 50 /* one of them is a branch */

#ifdef __aarch64__
#define INSTRUCTIONS_LOOP "1: .rept 48\n nop\n .endr\n subs %0, %0, #1\n b.ne 1b"
#else
#define INSTRUCTIONS_LOOP "1: .rept 48\n nop\n .endr\n dec %0\n jnz 1b"
#endif

/* More bytes than a function has that does nothing but call run_instructions. */
#define INSTRUCTIONS_CODE_SIZE 256

/* `count` is a whole number of rounds. Always inline, so that the caller's addresses hold it. */
static inline __attribute__((always_inline)) void run_instructions(uint64_t count)
{
    unsigned long rounds = (unsigned long)(count / INSTRUCTIONS_PER_ROUND);

    __asm__ volatile(INSTRUCTIONS_LOOP : "+r"(rounds) : : "cc", "memory");
}
