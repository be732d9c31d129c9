/* Serves text files and listings, whose bytes are fixed at the open and again at each rewind. */
#include "files/files.h"

struct snapshot {
    struct handle handle;
    pthread_mutex_t lock;
    char *text;
    size_t size;
    bool was_read;
    bool is_last; /* the context has ended, and the text says so */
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
    if (!handle->file->kind->is_directory)
        file_set_size(handle, size);
    if (handle->node != NULL)
        mirrors_refresh(handle->node);
    return 0;
}

static int open_snapshot(struct handle *handle)
{
    struct snapshot *snapshot = (struct snapshot *)handle;

    pthread_mutex_init(&snapshot->lock, NULL);
    return handle->file->kind->is_directory ? 0 : take_snapshot(snapshot);
}

/* The text of a context that has ended stays as it was last read, with a note that says so. */
static int renew_snapshot(struct snapshot *snapshot)
{
    static const char NOTE[] = "# the context has ended; this is the text as last read\n";
    const int result = snapshot->is_last ? 0 : take_snapshot(snapshot);
    if (result != -ENOENT || snapshot->text == NULL)
        return result;
    if (!snapshot->was_read)
        return 0;

    char *text = realloc(snapshot->text, snapshot->size + sizeof(NOTE));
    if (text == NULL)
        return no_memory();
    snapshot->text = text;
    snapshot->size = (size_t)(stpcpy(text + snapshot->size, NOTE) - text);
    snapshot->is_last = true;
    return 0;
}

/* The reply is sent from a copy, since the handle may be released before the sending returns. */
static int read_snapshot(struct handle *handle, const struct reading *reading)
{
    struct snapshot *snapshot = (struct snapshot *)handle;
    const bool has_ended = handle->node != NULL && handle->node->ended;

    pthread_mutex_lock(&snapshot->lock);
    const bool is_stale = reading->offset == 0 && (snapshot->was_read || has_ended);
    const int result = is_stale || snapshot->text == NULL ? renew_snapshot(snapshot) : 0;
    snapshot->was_read = true;
    const size_t start = MIN(reading->offset, snapshot->size);
    const size_t size = MIN(reading->size, snapshot->size - start);
    char *part = result == 0 ? malloc(size + 1) : NULL;
    if (part != NULL && snapshot->text != NULL)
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

#define OPERATIONS                                                                                 \
    .handle_size = sizeof(struct snapshot), .open = open_snapshot, .read = read_snapshot,          \
    .release = release_snapshot

const struct file_kind SNAPSHOT_KIND = {OPERATIONS};
const struct file_kind LISTING_KIND = {OPERATIONS, .is_directory = true};
