/* The mount and its session. Failures are explained in log_last_error(). */
#pragma once

#include "libfuse.h"

int mount_begin(const char *mountpoint, struct fuse_session **session);

/* Serves requests, each on a thread of its own, until the mount or the session ends. */
int mount_serve(struct fuse_session *session);

void mount_end(struct fuse_session *session);
