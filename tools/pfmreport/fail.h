/* Messages. File and symbol names in them cannot drive a terminal. */
#pragma once

void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns the result of an allocation, or fails if that is NULL. */
void *must_have(void *memory);
