/* What the fuzz targets share. Each is linked with libFuzzer, or with replay.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define check(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

_Noreturn void check_failed(const char *condition, const char *file, int line);

struct input {
    const uint8_t *next;
    size_t left;
};

/* Past the end of the input come zeros. */
void take_bytes(struct input *input, void *to, size_t size);
uint64_t take_number(struct input *input, size_t bytes);

/* A copy with a NUL after it, for the caller to free. */
char *text_of(const uint8_t *data, size_t size);
