/* pfmrun's own failures. The statuses are those of env(1), apart from any program's usual ones. */
#pragma once

#include "support/text.h"

enum failure {
    FAILURE_OF_PFMRUN = 125,
    FAILURE_CANNOT_RUN = 126,
    FAILURE_NOT_FOUND = 127,
};

/* One line on stderr, whatever the log settings are. */
void complain(const char *format, ...) PRINTF_LIKE(1);

/* The same, and exits. Takes the conversions of text_add. */
_Noreturn void fail(enum failure status, const char *format, ...) PRINTF_LIKE(2);

/* For a step of pfmrun's own that gave `error`. Adds the remedy if that stands for a limit. */
_Noreturn void fail_with(int error, const char *what);
