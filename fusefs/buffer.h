/* The `buffer` file. */
#pragma once

#include "context.h"

/* Asks the engine which buffer it has now. If there is no answer, it is the one last known. */
uint32_t buffer_generation(struct context *context);

/* ESTALE for a buffer that was replaced and is not open. */
int64_t buffer_size(struct context *context, fuse_ino_t inode);

/* Brings the context's mappings up to date before a reply tells of anything new. */
void buffer_refresh_mappings(struct context *context);
