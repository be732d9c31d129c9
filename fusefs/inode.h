/* Inode numbers say what they stand for, so no table of them is kept. */
#pragma once

#include "libfuse.h"

enum {
    INODE_ROOT = FUSE_ROOT_ID,
    INODE_CTX,
    INODE_EVENTS,
    INODE_SYS, /* and one after it for each node below */
};

/* From the top: the context's number, the buffer's generation, and the file (0: the directory). */
#define INODE_FILE_BITS       4
#define INODE_GENERATION_BITS 24
#define INODE_GENERATION_MASK ((UINT32_C(1) << INODE_GENERATION_BITS) - 1)

static inline fuse_ino_t inode_in_node(uint64_t number, uint32_t generation, unsigned file)
{
    return (number << INODE_GENERATION_BITS | generation) << INODE_FILE_BITS | file;
}

/* 0 outside any context. */
static inline uint64_t inode_node(fuse_ino_t inode)
{
    return inode >> (INODE_GENERATION_BITS + INODE_FILE_BITS);
}

static inline uint32_t inode_generation(fuse_ino_t inode)
{
    return (uint32_t)(inode >> INODE_FILE_BITS) & INODE_GENERATION_MASK;
}

static inline unsigned inode_file(fuse_ino_t inode)
{
    return inode & ((1U << INODE_FILE_BITS) - 1);
}
