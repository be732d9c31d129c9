#include "common/json.h"

#include <math.h>
#include <stdint.h>

/* The length of the well-formed multibyte UTF-8 sequence at `bytes`, or 0. */
static size_t utf8_length(const unsigned char *bytes)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    return length;
}

/* Returns the number of bytes used. */
static size_t print_character(FILE *out, const unsigned char *bytes)
{
    const size_t length = utf8_length(bytes);
    if (length > 0) {
        fwrite(bytes, 1, length, out);
        return length;
    }
    if (*bytes == '"' || *bytes == '\\')
        fprintf(out, "\\%c", *bytes);
    else if (*bytes < 0x20 || *bytes >= 0x7f)
        fprintf(out, "\\u%04x", *bytes > 0x7f ? 0xfffdU : *bytes);
    else
        fputc(*bytes, out);
    return 1;
}

void json_print_string(FILE *out, const char *text)
{
    if (text == NULL) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';)
        at += print_character(out, at);
    fputc('"', out);
}

void json_print_number(FILE *out, double number)
{
    if (isfinite(number))
        fprintf(out, "%.6g", number);
    else
        fputs("null", out);
}
