/*
 * A buffer that is open through the mount. A mapping of it shows the kernel's page cache, so while
 * there may be one a thread copies each change from the engine's memfd into that cache.
 */
#pragma once

#include "context.h"

struct view;

int views_start(struct fuse_session *session);
void views_stop(void);

/* Joins the inode's view, or begins one. Takes over `memfd`. NULL if there is no memory. */
struct view *view_open(struct context *context, fuse_ino_t inode, int memfd, uint64_t size);
void view_close(struct view *view);

/* The size of the inode's view, or ESTALE if it has none. */
int64_t view_size(fuse_ino_t inode);

/* The bytes as they are now; `for_mapping` if they go into the page cache. 0 or a refusal. */
int view_read(struct view *view, void *data, size_t size, uint64_t offset, bool for_mapping);

void views_refresh(const struct context *context);
