/* The engine's memory. It cannot use malloc, since handlers create sets and load contexts. */
#pragma once

#include <stddef.h>

/* Zeroed. NULL, explained as ENOMEM, if there is none. */
void *slab_take(size_t size);
void slab_give(void *block, size_t size);

/* Returns everything to the system. No block may be in use, or ever be used again. */
void slab_clear(void);
