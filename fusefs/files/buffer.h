/* The `buffer` file. */
#pragma once

#include "node.h"

/* Asks the engine which buffer it has now. If there is no answer, it is the one last known. */
uint32_t buffer_generation(struct node *node);

/* ESTALE for a buffer that was replaced and is not open. */
int64_t buffer_size(struct node *node, fuse_ino_t inode);

/* Brings the context's mappings up to date before a reply tells of anything new. */
void buffer_refresh_mappings(struct node *node);
