/*
 * One engine serves a whole process tree, with pfmrun's process ids and settings. A descendant that
 * has changed those is refused, since its numbers would be wrong. The engine sees to its rights.
 */
#pragma once

#include <sys/types.h>

/* Each returns 0 or a refusal. */
int admit_creation(pid_t tid);
int admit_load(pid_t tid);
