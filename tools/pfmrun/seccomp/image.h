/* A program's mappings, and their bytes. */
#pragma once

#include "seccomp/seccomp.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_constant;
    bool is_code;
    char *line;       /* of /proc/PID/maps */
    const char *path; /* within the line, or "" */
};

struct image {
    const struct request *request;
    int pagemap;
    struct mapping *mappings;
    size_t count;
};

/* Lists the caller's mappings. Returns 0 or a negative errno, and needs image_close either way. */
int image_open(struct image *image, const struct request *request);
void image_close(struct image *image);

/* Reads up to `size` bytes from the mapping's start. Returns their number or a negative errno. */
ssize_t image_read(const struct image *image, const struct mapping *mapping, void *to, size_t size);
