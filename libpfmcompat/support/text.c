/* Formats, scans and compares ASCII text, with no use of stdio or of the locale. */
#include "support/text.h"

#include <string.h>

static const char DIGITS[] = "0123456789abcdef";

struct text text_in(char *storage, size_t size)
{
    storage[0] = '\0';
    return (struct text){.start = storage, .size = size};
}

static void add_byte(struct text *text, char byte)
{
    if (text->length + 1 >= text->size)
        return;
    text->start[text->length++] = byte;
    text->start[text->length] = '\0';
}

static void add_visibly(struct text *text, char byte)
{
    const unsigned char code = (unsigned char)byte;

    if (code >= ' ' && code != 0x7f) {
        add_byte(text, byte);
        return;
    }
    add_byte(text, '\\');
    add_byte(text, 'x');
    add_byte(text, DIGITS[code >> 4]);
    add_byte(text, DIGITS[code & 0xf]);
}

static void add_unsigned(struct text *text, uint64_t value, unsigned base)
{
    char reversed[20];
    size_t count = 0;

    do {
        reversed[count++] = DIGITS[value % base];
        value /= base;
    } while (value != 0);
    while (count > 0)
        add_byte(text, reversed[--count]);
}

static void add_signed(struct text *text, int64_t value)
{
    if (value < 0)
        add_byte(text, '-');
    add_unsigned(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    for (const char *at = format; *at != '\0'; at++) {
        if (*at != '%') {
            add_byte(text, *at);
            continue;
        }
        size_t most = SIZE_MAX;
        if (*++at == '.') {
            most = (size_t)va_arg(arguments, int);
            at += 2;
        }
        const size_t modifiers = strspn(at, "lz");
        const bool wide = modifiers > 0;
        at += modifiers;

        if (*at == 's')
            for (const char *in = va_arg(arguments, const char *); most-- > 0 && *in != '\0'; in++)
                add_visibly(text, *in);
        else if (*at == 'c')
            add_visibly(text, (char)va_arg(arguments, int));
        else if (*at == 'd')
            add_signed(text, wide ? va_arg(arguments, int64_t) : va_arg(arguments, int));
        else if (*at == 'u' || *at == 'x')
            add_unsigned(text, wide ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned),
                         *at == 'u' ? 10 : 16);
        else
            add_byte(text, *at);
    }
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

size_t text_trimmed_length(const char *string, size_t length)
{
    while (length > 0 && strchr(TEXT_BLANKS, string[length - 1]) != NULL)
        length--;
    return length;
}

uint64_t text_number(const char *digits, unsigned base)
{
    uint64_t value = 0;

    for (const char *at = digits + strspn(digits, " \t");; at++) {
        const char *digit = memchr(DIGITS, *at, base);
        if (digit == NULL)
            return value;
        value = value * base + (uint64_t)(digit - DIGITS);
    }
}

int text_ncasecmp(const char *left, const char *right, size_t most)
{
    for (size_t i = 0; i < most; i++) {
        const int difference = text_lower(left[i]) - text_lower(right[i]);
        if (difference != 0 || left[i] == '\0')
            return difference;
    }
    return 0;
}

const char *text_errno(int error)
{
    const char *name = strerrorname_np(error);

    return name != NULL ? name : "an unknown error";
}
