/*
 * Refusals, notices and the trace: lines that begin "pfmcompat: ". All of it is safe in a signal
 * handler and keeps errno. A line appears once per cause; lines that differ only in decimal
 * numbers that stand alone have the same cause.
 */
#pragma once

#include "support/text.h"

#include <stdbool.h>

#define EXPLANATION_SIZE 384

/* Says what was refused, why, and the remedy. Sets log_last_error and returns -error. */
int log_error(int error, const char *format, ...) PRINTF_LIKE(2);

/* The same with no line, for failures that correct programs meet in their normal course. */
int set_error(int error, const char *format, ...) PRINTF_LIKE(2);

/* While on, this thread's refusals print no line: it serves somebody who is told another way. */
void log_silence_errors(bool on);

/* Something that a user must know to trust the numbers. */
void log_warn(const char *format, ...) PRINTF_LIKE(1);

bool log_is_tracing(void);
void log_trace(const char *line);

/* The text of this thread's latest log_error() or set_error(). */
const char *log_last_error(void);
