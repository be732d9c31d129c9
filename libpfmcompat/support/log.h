/*
 * Refusals, notices and the trace: lines that begin "pfmcompat: ". Every function is safe in a
 * signal handler and keeps errno. A line appears once per cause; lines that differ only in decimal
 * numbers that stand alone have the same cause.
 */
#pragma once

#include "support/text.h"

#include <stdbool.h>

#define EXPLANATION_SIZE 384

enum log_level {
    LOG_LEVEL_WARN,
    LOG_LEVEL_QUIET,
    LOG_LEVEL_TRACE,
};

/* Lines go to `file`, in which %p stands for the process id, or to stderr if `file` is NULL. */
void log_configure(enum log_level level, const char *file);

/* Sets log_last_error and returns -error, for failures that correct programs meet normally. */
int set_error(int error, const char *format, ...) PRINTF_LIKE(2);

/* As set_error, with a line in the log that says what was refused, why, and the remedy. */
#define log_error(...) log_refusal(set_error(__VA_ARGS__))
int log_refusal(int result);

/* Keeps this thread's refusals out of the log, while it serves a caller in another process. */
void log_silence_errors(bool on);

/* Logs something that a user must know to trust the numbers. */
void log_warn(const char *format, ...) PRINTF_LIKE(1);

bool log_is_tracing(void);
void log_line(const char *line);

/* The text of this thread's latest log_error() or set_error(). */
const char *log_last_error(void);
