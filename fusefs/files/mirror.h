/*
 * A buffer that is open through the mount. A mapping of it shows the kernel's page cache, so while
 * there may be one a thread copies each change from the engine's memfd into that cache.
 */
#pragma once

#include "node.h"

struct mirror;

int mirrors_start(struct fuse_session *session);
void mirrors_stop(void);

/* Joins the inode's view, or begins one. Takes over `memfd`. NULL if there is no memory. */
struct mirror *mirror_open(struct node *node, fuse_ino_t inode, int memfd, uint64_t size);
void mirror_close(struct mirror *mirror);

/* The size of the inode's view, or ESTALE if it has none. */
int64_t mirror_size(fuse_ino_t inode);

/* The bytes as they are now; `for_mapping` if they go into the page cache. 0 or a refusal. */
int mirror_read(struct mirror *mirror, void *data, size_t size, uint64_t offset, bool for_mapping);

void mirrors_refresh(const struct node *node);
