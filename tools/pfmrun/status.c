#include "status.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static void say(const char *format, va_list arguments)
{
    char storage[2 * PATH_MAX];
    struct text line = TEXT_IN(storage);

    text_add_list(&line, format, arguments);
    fprintf(stderr, "pfmrun: %s\n", storage);
}

void complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fail(enum failure status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit((int)status);
}
