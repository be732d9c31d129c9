/* Prints the tools' messages so that no name in them can forge a line or drive a terminal. */
#include "common/message.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

size_t utf8_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return bytes[0] < 0x80;

    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code < least[length] || code > 0x10ffff || (code & ~0x7ffU) == 0xd800 ? 0 : length;
}

void print_visibly(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        const bool is_control = *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0);
        const size_t length = is_control ? 0 : utf8_length((const char *)at);

        if (length == 0)
            fprintf(out, "\\x%02x", *at++);
        fwrite(at, 1, length, out);
        at += length;
    }
}

/* The line is written whole, since several processes may share standard error. */
static void say(const char *format, va_list arguments)
{
    char message[2 * PATH_MAX];
    char line[4 * sizeof(message)] = "";
    FILE *out = fmemopen(line, sizeof(line), "w");

    vsnprintf(message, sizeof(message), format, arguments);
    if (out != NULL) {
        print_visibly(out, message);
        fclose(out);
    }
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, out ? line : "out of memory");
}

void warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit(status);
}

void *must_have(void *memory)
{
    if (memory == NULL)
        fail(EXIT_FAILURE, "out of memory");
    return memory;
}
