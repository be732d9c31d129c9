/* The library's service of a program's own rdpmc instruction. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Searches the code that is new, at a creation or a later load. Returns 0 or a
 * refusal. */
int hooks_catch_rdpmc(void);

/* Whether a context has been created. Before that, new code is left for hooks_catch_rdpmc. */
bool hooks_watch_code(void);

/* The program has mapped this memory, or changed its protection. Safe in a signal handler. */
void hooks_note_protection(const void *address, size_t size, int protection, int map_flags);

/* The program is about to get code that cannot be searched. */
void hooks_suspect_rdpmc(void);
