/* The steps that the examples of extensions share. count.c shows them in full. */
#pragma once

#include <perfmon/pfmcompat.h>

/* Ends the program with the library's explanation if `result` is -1, and else returns it. */
long check(long result);

/* With a buffer unless `format` is NULL. */
int create_context(uint32_t flags, const char *format, uint64_t buffer_size);

/* Puts an event on PMD 0, to be sampled every `period` times, or counted if that is 0. */
void program(int fd, const char *event, uint64_t period);

void load_and_start(int fd, pid_t thread);

/* Memory in which the first touch of each page is a page fault. */
char *new_pages(size_t size);
void touch_new_pages(size_t count);
