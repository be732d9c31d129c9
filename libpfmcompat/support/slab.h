/* The engine's memory. malloc will not do, since signal handlers create sets and load contexts. */
#pragma once

#include <stddef.h>

#define SLAB_LARGEST 32768

/* Returns a zeroed block of at most SLAB_LARGEST bytes, or NULL, explained as ENOMEM. */
void *slab_take(size_t size);
void slab_give(void *block, size_t size);

/* Returns all memory to the system. No block may be in use, or ever be used again. */
void slab_clear(void);

/* Does the same, unless the memory is too little to matter. */
void slab_trim(void);
