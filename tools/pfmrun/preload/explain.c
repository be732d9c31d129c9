/* Prints the stub's messages. The i386 stub has this file too. */
#include "preload/preload.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void stub_explain(const char *format, ...)
{
    const char *level = getenv("PFMCOMPAT_LOG");
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (level == NULL || strcmp(level, "quiet") != 0)
        dprintf(STDERR_FILENO, "pfmcompat: %s\n", text);
}
