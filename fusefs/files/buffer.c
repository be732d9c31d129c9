/* Serves `buffer`: a consistent copy to read(), and live pages to a mapping. */
#include "files/files.h"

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
    struct call call = {.op = CALL_MAP_BUFFER, .arg = size, .descriptor = -1};
    int64_t result = node_call(handle->node, &call);
    if (result < 0)
        return (int)result;

    /* Only a memory file has seals. Reading any other kind of file could block. */
    if (fcntl(call.descriptor, F_GET_SEALS) < 0)
        result = set_error(EPROTO, "process %d sent no memory file", handle->node->program);
    else
        result = size_if_current(handle);
    if (result >= 0)
        return call.descriptor;
    close(call.descriptor);
    return (int)result;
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
    return buffer->mirror != NULL ? 0 : no_memory();
}

/* A buffer that was replaced, or whose context has ended, no longer changes and needs no copy. */
static int renew_copy(struct buffer_handle *buffer)
{
    struct answer copy;
    const int fetched = node_fetch(buffer->handle.node, CALL_COPY_BUFFER, &copy);
    const int64_t size = size_if_current(&buffer->handle);

    free(buffer->copy.data);
    buffer->copy = (struct answer){NULL, 0};
    if (size >= 0 && fetched == 0) {
        buffer->copy = copy;
        return 0;
    }
    free(copy.data);
    if (size == -ESTALE || size == -ENOENT)
        return 0;
    return size < 0 ? (int)size : fetched;
}

static int read_for_program(struct buffer_handle *buffer, char *data, size_t size, uint64_t offset)
{
    pthread_mutex_lock(&buffer->lock);
    int result = offset == 0 ? renew_copy(buffer) : 0;
    if (result == 0)
        result = mirror_read(buffer->mirror, data, size, offset, false);
    if (result == 0 && offset < buffer->copy.size)
        memcpy(data, (char *)buffer->copy.data + offset, MIN(size, buffer->copy.size - offset));
    pthread_mutex_unlock(&buffer->lock);

    mirrors_refresh(buffer->handle.node);
    return result;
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

    /*
     * The kernel names a lock owner for a direct read() (FUSE_READ_LOCKOWNER), and none for a page
     * fault. libfuse passes the owner on, although it promises the field only for locks and flush.
     */
    const int result = reading->info->lock_owner == 0
                           ? mirror_read(buffer->mirror, data, size, offset, true)
                           : read_for_program(buffer, data, size, offset);
    if (result == 0)
        fuse_reply_buf(reading->request, data, size);
    free(data);
    return result;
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
    .release = release_buffer,
};
