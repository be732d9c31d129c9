/* Samples and messages as text, each line with its newline. */
#pragma once

#include <perfmon/pfmcompat.h>
#include <stdbool.h>

#define LINE_SIZE 1024

const char *line_heading(bool is_mem_format);

/* False at the end. If bytes are left then, the entry was damaged. */
bool line_of_next_entry(pfmc_iter_t *entries, char line[LINE_SIZE]);

void line_of_message(const pfarg_msg_t *message, char line[LINE_SIZE]);
