/* What the tools add to json-c. A NULL json_object is JSON's null. */
#pragma once

#include <json_object.h>
#include <stdio.h>

/* A string in which each byte that is not UTF-8 has become U+FFFD; null for NULL. */
json_object *json_text(const char *text);

/* A number that prints by a printf format such as "%.2f"; null if it is not finite. */
json_object *json_decimal(double number, const char *format);

/* Prints the document and a newline, and frees the document. */
void json_print(FILE *out, json_object *document);
