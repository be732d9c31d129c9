#include "complain.h"

#include "support/log.h"

#include <stdio.h>

int complain(const char *format, ...)
{
    char line[2 * EXPLANATION_SIZE];
    struct text text = TEXT_IN(line);
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "pfminfo: %s\n", line);
    return EXIT_BAD_INPUT;
}
