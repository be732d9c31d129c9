/*
 * libpfm4 has four functions with our names and other meanings, and the dynamic linker gives every
 * caller those of whichever library came first. This gives each object the ones it was linked with.
 */
#pragma once

#include "hooks/object.h"

#define CONFLICT_COUNT 4

struct symbol_conflicts {
    void *ours[CONFLICT_COUNT];
    void *libpfm4[CONFLICT_COUNT]; /* all NULL unless it is loaded */
};

/* Fills a zeroed structure. */
void conflicts_find(struct symbol_conflicts *conflicts);

void conflicts_separate(struct symbol_conflicts *conflicts, const struct object *object);
