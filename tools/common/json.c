/* Makes JSON values from text that may not be UTF-8, and from numbers that may not be finite. */
#include "common/json.h"

#include "common/message.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_object *json_text(const char *text)
{
    if (text == NULL)
        return NULL;

    char *const repaired = must_have(calloc(strlen(text) + 1, strlen("\ufffd")));
    for (char *end = repaired; *text != '\0';) {
        const size_t length = utf8_length(text);
        end = length > 0 ? mempcpy(end, text, length) : stpcpy(end, "\ufffd");
        text += length > 0 ? length : 1;
    }
    json_object *string = must_have(json_object_new_string(repaired));
    free(repaired);
    return string;
}

json_object *json_decimal(double number, const char *format)
{
    char digits[32];

    strfromd(digits, sizeof(digits), format, number);
    return isfinite(number) ? must_have(json_object_new_double_s(number, digits)) : NULL;
}

void json_print(FILE *out, json_object *document)
{
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

    fprintf(out, "%s\n",
            (char *)must_have((char *)json_object_to_json_string_ext(document, style)));
    json_object_put(document);
}
