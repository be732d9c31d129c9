/* The name space: looking up, listing, mkdir and rmdir. */
#pragma once

#include "libfuse.h"

void tree_add_operations(struct fuse_lowlevel_ops *operations);
