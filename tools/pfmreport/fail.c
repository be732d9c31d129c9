#include "fail.h"

#include "quote.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

static void say(const char *format, va_list arguments)
{
    char message[2 * PATH_MAX];

    vsnprintf(message, sizeof(message), format, arguments);
    fputs("pfmreport: ", stderr);
    print_visibly(stderr, message);
    fputc('\n', stderr);
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *must_have(void *memory)
{
    if (memory == NULL)
        fail("out of memory");
    return memory;
}
