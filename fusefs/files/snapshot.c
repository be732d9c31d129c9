/* Files whose text is fixed when they are opened. */
#include "files/buffer.h"
#include "files/files.h"

#include <stdlib.h>

struct snapshot {
    struct handle handle;
    char *text;
    size_t size;
};

static int take_snapshot(struct handle *handle, pid_t opener)
{
    struct snapshot *snapshot = (struct snapshot *)handle;
    FILE *out = open_memstream(&snapshot->text, &snapshot->size);

    (void)opener;
    if (out == NULL)
        return no_memory();

    int result = handle->file->print(handle, out);
    const bool was_cut_short = ferror(out) != 0;
    if ((fclose(out) != 0 || was_cut_short) && result == 0)
        result = no_memory();
    if (result < 0)
        free(snapshot->text);
    else if (handle->node != NULL)
        buffer_refresh_mappings(handle->node);
    return result;
}

static int read_snapshot(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
                         const struct fuse_file_info *info)
{
    const struct snapshot *snapshot = (struct snapshot *)handle;

    (void)info;
    return file_reply_with_part(request, snapshot->text, snapshot->size, size, offset);
}

static void release_snapshot(struct handle *handle)
{
    free(((struct snapshot *)handle)->text);
}

const struct file_kind SNAPSHOT_KIND = {
    .handle_size = sizeof(struct snapshot),
    .open = take_snapshot,
    .read = read_snapshot,
    .release = release_snapshot,
};
