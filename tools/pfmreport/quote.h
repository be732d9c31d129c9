/* Names come from the sampled program, so they are printed as text and nothing more. */
#pragma once

#include <stdio.h>

/* Prints what the locale cannot show, control characters included, as \xNN. */
void print_visibly(FILE *out, const char *text);

/* Prints a quoted CSV field that a spreadsheet will not take for a formula; nothing for NULL. */
void print_csv_field(FILE *out, const char *text);
