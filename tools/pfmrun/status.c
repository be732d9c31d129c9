#include "status.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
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

void fail_with(int error, const char *what)
{
    const char *remedy = error == EAGAIN
                             ? "; raise ulimit -u, or the container's limit on processes"
                         : error == EMFILE ? "; raise ulimit -n"
                                           : "";

    fail(FAILURE_OF_PFMRUN, "%s: %s%s", what, strerror(error), remedy);
}
