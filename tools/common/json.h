/* JSON output for the tools. */
#pragma once

#include <stdio.h>

/* Prints `text` in quotes, or null for NULL. A byte that is not UTF-8 becomes U+FFFD. */
void json_print_string(FILE *out, const char *text);

/* Prints six significant digits, or null for what is not finite. */
void json_print_number(FILE *out, double number);
