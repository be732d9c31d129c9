/* The tools' messages, and the printing of names that came from outside. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Prints "PROGRAM: " and one line on standard error, through print_visibly. */
void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the same, then ends the process with _exit, so that a forked child may call it. */
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the result of an allocation, or fails if that is NULL. */
void *must_have(void *memory);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);

/* Prints control characters, and bytes that are not UTF-8, as \xNN, so that they stay text. */
void print_visibly(FILE *out, const char *text);
