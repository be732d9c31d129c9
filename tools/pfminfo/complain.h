#pragma once

#include "support/text.h"

#define EXIT_BAD_INPUT 2

/* Prints "pfminfo: " and a line on standard error; gives EXIT_BAD_INPUT. */
int complain(const char *format, ...) PRINTF_LIKE(1);
