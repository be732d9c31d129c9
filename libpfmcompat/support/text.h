/* Formatting and scanning without stdio, for code that a signal handler can reach. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* A string under construction, always terminated. Text that does not fit is dropped. */
struct text {
    char *start;
    size_t size;
    size_t length;
};

#define TEXT_IN(array) text_in(array, sizeof(array))
struct text text_in(char *storage, size_t size);

/*
 * Appends, and knows %s, %.*s, %c, %d, %u, %x (with l, ll or z) and %%. Control characters in a %s
 * or %c come out as \xNN, so that a user's text can neither forge a line nor drive a terminal.
 */
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_list(struct text *text, const char *format, va_list arguments);

#define TEXT_BLANKS " \t\r\n"

/* How much of the first `length` bytes is left without the blanks at their end. */
size_t text_trimmed_length(const char *string, size_t length);

/* The digits at `digits`, after any blanks, in base 10 or 16. */
uint64_t text_number(const char *digits, unsigned base);

/* These four use ASCII, since libc's follow the program's locale: Turkish 'I' is not 'i'. */
static inline char text_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline bool text_is_alnum(char byte)
{
    return (byte >= '0' && byte <= '9') || (text_lower(byte) >= 'a' && text_lower(byte) <= 'z');
}

int text_ncasecmp(const char *left, const char *right, size_t most);
#define text_casecmp(left, right) text_ncasecmp(left, right, SIZE_MAX)

/* The name of an errno, such as "EINVAL". */
const char *text_errno(int error);
