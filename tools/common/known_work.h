/* A loop that retires a known number of instructions, whatever the compiler and its flags. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)
#define KNOWN_WORK_LOOP "1: dec %0\n jnz 1b"
#elif defined(__aarch64__)
#define KNOWN_WORK_LOOP "1: subs %0, %0, #1\n b.ne 1b"
#endif

#ifdef KNOWN_WORK_LOOP
/* `instructions` is even and not 0. The loop is inlined to lie in its caller's address range. */
static inline __attribute__((always_inline)) void known_work(uint64_t instructions)
{
    unsigned long rounds = (unsigned long)(instructions / 2);

    __asm__ volatile(KNOWN_WORK_LOOP : "+r"(rounds) : : "cc", "memory");
}
#endif
