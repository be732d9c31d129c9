/* Serves the files whose text is fixed when they are opened, and the listings of directories. */
#include "files/files.h"

struct snapshot {
    struct handle handle;
    pthread_mutex_t lock;
    char *text;
    size_t size;
};

static int take_snapshot(struct snapshot *snapshot)
{
    const struct handle *handle = &snapshot->handle;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return no_memory();

    int result = handle->file->print(handle, out);
    const bool was_cut_short = ferror(out) != 0;
    if ((fclose(out) != 0 || was_cut_short || text == NULL) && result == 0)
        result = no_memory();
    free(result < 0 ? text : snapshot->text);
    if (result < 0)
        return result;
    snapshot->text = text;
    snapshot->size = size;
    if (handle->node != NULL)
        mirrors_refresh(handle->node);
    return 0;
}

static int open_snapshot(struct handle *handle)
{
    struct snapshot *snapshot = (struct snapshot *)handle;

    pthread_mutex_init(&snapshot->lock, NULL);
    return handle->file->kind == &LISTING_KIND ? 0 : take_snapshot(snapshot);
}

/* The reply is sent from a copy, since the handle may be released before the sending returns. */
static int read_snapshot(struct handle *handle, const struct reading *reading)
{
    struct snapshot *snapshot = (struct snapshot *)handle;
    const bool is_rewound = reading->offset == 0 && handle->file->kind == &LISTING_KIND;

    pthread_mutex_lock(&snapshot->lock);
    const int result = is_rewound || snapshot->text == NULL ? take_snapshot(snapshot) : 0;
    const size_t start = MIN(reading->offset, snapshot->size);
    const size_t size = MIN(reading->size, snapshot->size - start);
    char *part = result == 0 ? malloc(size + 1) : NULL;
    if (part != NULL && size > 0)
        memcpy(part, snapshot->text + start, size);
    pthread_mutex_unlock(&snapshot->lock);

    if (part == NULL)
        return result < 0 ? result : no_memory();
    fuse_reply_buf(reading->request, part, size);
    free(part);
    return 0;
}

static void release_snapshot(struct handle *handle)
{
    free(((struct snapshot *)handle)->text);
}

#define KIND                                                                                       \
    {                                                                                              \
        .handle_size = sizeof(struct snapshot), .open = open_snapshot, .read = read_snapshot,      \
        .release = release_snapshot                                                                \
    }

const struct file_kind SNAPSHOT_KIND = KIND;
const struct file_kind LISTING_KIND = KIND;
