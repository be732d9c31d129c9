/*
 * libpfm4 has four functions with our names and other meanings, and the dynamic linker gives every
 * caller those of whichever library came first. This gives each object the ones it was linked with.
 */
#pragma once

#include "hooks/object.h"

#define NAMESAKE_COUNT 4

struct namesakes {
    void *ours[NAMESAKE_COUNT];
    void *libpfm4[NAMESAKE_COUNT]; /* all NULL unless it is loaded */
};

/* Fills a zeroed structure. */
void namesakes_find(struct namesakes *namesakes);

void namesakes_separate(struct namesakes *namesakes, const struct object *object);
