/* Finds instructions in x86 machine code. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_TRAIL_SIZE 128

struct x86_code {
    const uint8_t *bytes;
    size_t size;
    bool is_i386;
};

/*
 * Whether an instruction starts at offset `at`. If so, `trail` receives the offsets of the
 * instructions just before that do the same at any other address, and `count` their number.
 */
bool x86_starts_instruction(const struct x86_code *code, size_t at, size_t trail[X86_TRAIL_SIZE],
                            size_t *count);

bool x86_holds_rdpmc(const struct x86_code *code);
