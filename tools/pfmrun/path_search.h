/*
 * Finds a program's file as execvp does. The stub links this too, and calls it in the child of a
 * vfork, so nothing is allocated. Both functions return 0, or the errno that exec would give.
 */
#pragma once

#include <limits.h>

int path_check_runnable(const char *path);

/* Puts the first runnable `name` of PATH's directories in `found`. The name has no slash. */
int path_search(const char *name, char found[PATH_MAX]);
