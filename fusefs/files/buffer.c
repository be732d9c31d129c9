/* Serves `buffer`: the header and entries to read(), and the whole live buffer to a mapping. */
#include "files/files.h"
#include "support/mappings.h"

struct buffer_handle {
    struct handle handle;
    struct mirror *mirror; /* NULL if the context has no buffer */
    uint64_t size;

    /* The header and entries as of the latest read at offset 0, so that a saved copy is whole. */
    pthread_mutex_t lock;
    struct answer copy;
};

static struct buffer_identity last_known(struct node *node)
{
    pthread_mutex_lock(&node->lock);
    const struct buffer_identity identity = node->buffer;
    pthread_mutex_unlock(&node->lock);
    return identity;
}

static int ask_engine(struct node *node)
{
    struct context_status status;
    const int result = node_status(node, &status);
    if (result < 0)
        return result;

    const uint64_t size = status.buffer.format == BUFFER_NONE ? 0 : status.buffer.size;
    pthread_mutex_lock(&node->lock);
    if (node->buffer.serial != status.buffer_serial || node->buffer.size != size)
        node->buffer = (struct buffer_identity){
            (node->buffer.generation + 1) & INODE_GENERATION_MASK, status.buffer_serial, size};
    pthread_mutex_unlock(&node->lock);
    return 0;
}

uint32_t buffer_generation(struct node *node)
{
    ask_engine(node);
    return last_known(node).generation;
}

int64_t buffer_size(struct node *node, fuse_ino_t inode)
{
    const struct buffer_identity current = last_known(node);

    return current.generation == INODE_GENERATION(inode) ? (int64_t)current.size
                                                         : mirror_size(inode);
}

/* Gives the size of the handle's buffer, or ESTALE if the engine has another by now. */
static int64_t size_if_current(const struct handle *handle)
{
    const int result = ask_engine(handle->node);
    const struct buffer_identity current = last_known(handle->node);

    if (result < 0)
        return result;
    return current.generation == INODE_GENERATION(handle->inode) ? (int64_t)current.size : -ESTALE;
}

static int get_memfd(const struct handle *handle, uint64_t size)
{
    const int memfd = node_buffer_file(handle->node, size);
    const int64_t result = memfd < 0 ? memfd : size_if_current(handle);

    if (memfd >= 0 && result < 0)
        close(memfd);
    return result < 0 ? (int)result : memfd;
}

static int open_buffer(struct handle *handle)
{
    struct buffer_handle *buffer = (struct buffer_handle *)handle;
    const int64_t size = size_if_current(handle);

    pthread_mutex_init(&buffer->lock, NULL);
    if (size <= 0)
        return (int)size;

    const int memfd = get_memfd(handle, (uint64_t)size);
    if (memfd < 0)
        return memfd;
    buffer->size = (uint64_t)size;
    buffer->mirror = mirror_open(handle->node, handle->inode, memfd, buffer->size);
    if (buffer->mirror == NULL)
        return no_memory();
    handle->keeps_cache = mirror_is_mapped(buffer->mirror);
    return 0;
}

/* A buffer that was replaced, or whose context has ended, no longer changes. */
static int copy_last_state(struct buffer_handle *buffer, struct answer *copy)
{
    pfm_dfl_smpl_hdr_t header;
    const int result = mirror_read(buffer->mirror, &header, sizeof(header), 0, false);
    if (result < 0)
        return result;

    copy->size = MIN(header.hdr_cur_offs, buffer->size);
    copy->data = malloc(copy->size + 1);
    return copy->data != NULL ? mirror_read(buffer->mirror, copy->data, copy->size, 0, false)
                              : no_memory();
}

static int renew_copy(struct buffer_handle *buffer)
{
    struct answer copy;
    int result = node_fetch(buffer->handle.node, CALL_COPY_BUFFER, &copy);
    const int64_t size = size_if_current(&buffer->handle);

    if (size < 0) {
        free(copy.data);
        copy = (struct answer){NULL, 0};
        result = size == -ESTALE || size == -ENOENT ? copy_last_state(buffer, &copy) : (int)size;
    }
    free(result == 0 ? buffer->copy.data : copy.data);
    if (result == 0)
        buffer->copy = copy;
    return result;
}

/* Returns how many bytes it has read. */
static int64_t read_copy(struct buffer_handle *buffer, char *data, size_t size, uint64_t offset)
{
    pthread_mutex_lock(&buffer->lock);
    const int result = offset == 0 || buffer->copy.data == NULL ? renew_copy(buffer) : 0;
    size = result == 0 && offset < buffer->copy.size ? MIN(size, buffer->copy.size - offset) : 0;
    if (size > 0)
        memcpy(data, (char *)buffer->copy.data + offset, size);
    pthread_mutex_unlock(&buffer->lock);

    mirrors_refresh(buffer->handle.node);
    return result < 0 ? result : (int64_t)size;
}

/* The request does not say whether a page fault caused it, so the reader's mappings are searched.
 */
static bool is_mapped(struct handle *handle, pid_t reader)
{
    struct mirror *mirror = ((struct buffer_handle *)handle)->mirror;
    char line[PATH_MAX + 256];
    bool found = false;

    if (mirror == NULL || mirror_is_mapped(mirror))
        return true;
    snprintf(line, sizeof(line), "/proc/%d/maps", reader);

    FILE *maps = fopen(line, "re");
    if (maps == NULL)
        return true;
    for (struct perf_mmap2_record mapping; !found && fgets(line, sizeof(line), maps) != NULL;)
        found = mapping_parse(line, &mapping) != NULL && mapping.ino == handle->inode;
    fclose(maps);
    return found;
}

static int read_buffer(struct handle *handle, const struct reading *reading)
{
    struct buffer_handle *buffer = (struct buffer_handle *)handle;
    const uint64_t offset = MIN(reading->offset, buffer->size);
    const size_t size = MIN(reading->size, buffer->size - offset);

    if (size == 0) {
        fuse_reply_buf(reading->request, NULL, 0);
        return 0;
    }

    char *data = malloc(size);
    if (data == NULL)
        return no_memory();

    const int64_t result = reading->is_for_cache
                               ? mirror_read(buffer->mirror, data, size, offset, true)
                               : read_copy(buffer, data, size, offset);
    if (result >= 0)
        fuse_reply_buf(reading->request, data, reading->is_for_cache ? size : (size_t)result);
    free(data);
    return (int)MIN(result, 0);
}

static void release_buffer(struct handle *handle)
{
    struct buffer_handle *buffer = (struct buffer_handle *)handle;

    if (buffer->mirror != NULL)
        mirror_close(buffer->mirror);
    free(buffer->copy.data);
}

const struct file_kind BUFFER_KIND = {
    .handle_size = sizeof(struct buffer_handle),
    .open = open_buffer,
    .read = read_buffer,
    .is_mapped = is_mapped,
    .release = release_buffer,
};
