#include "quote.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static void print_characters(FILE *out, const char *text, bool double_quotes)
{
    for (size_t left = strlen(text); left > 0;) {
        mbstate_t state = {0};
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, left, &state);

        if (length > left || !iswprint((wint_t)character)) {
            fprintf(out, "\\x%02x", (unsigned char)*text);
            length = 1;
        } else if (double_quotes && character == L'"') {
            fputs("\"\"", out);
        } else {
            fwrite(text, 1, length, out);
        }
        text += length;
        left -= length;
    }
}

void print_visibly(FILE *out, const char *text)
{
    print_characters(out, text, false);
}

void print_csv_field(FILE *out, const char *text)
{
    if (text == NULL)
        return;
    fputc('"', out);
    if (strspn(text + strspn(text, " "), "=+-@") > 0)
        fputc('\'', out);
    print_characters(out, text, true);
    fputc('"', out);
}
