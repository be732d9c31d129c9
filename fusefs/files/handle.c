/* Keeps the open files, and passes each FUSE request on to its file's kind. */
#include "files/files.h"

#include <poll.h>

#define LEAST_SIZE 4096

struct fuse_session *file_session;

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list open_handles;

/* Outside ctx/, only `events` can be longer than LEAST_SIZE. */
static _Atomic uint64_t *size_of(const struct handle *handle)
{
    static _Atomic uint64_t fixed_sizes[8];

    if (handle->node != NULL)
        return &handle->node->file_sizes[INODE_FILE(handle->inode)];
    return &fixed_sizes[handle->inode < COUNT_OF(fixed_sizes) ? handle->inode : 0];
}

/*
 * splice, sendfile and copy_file_range end at a file's size without asking pfmfs, so a size of 0
 * would give an empty copy. Short text has the size of a page, which tools know from sysfs.
 */
uint64_t file_size(const struct handle *handle)
{
    if (handle->file == NULL || handle->file->kind->read == NULL)
        return 0;
    return MAX(*size_of(handle), LEAST_SIZE);
}

void file_set_size(const struct handle *handle, uint64_t size)
{
    size = size > LEAST_SIZE ? size : 0;
    if (atomic_exchange(size_of(handle), size) == size)
        return;
    /*
     * Storing a byte raises the kernel's size at once, while a smaller size waits for the next
     * stat. The byte is never the first of its page, so the kernel does not take the page for read.
     */
    struct fuse_bufvec byte = FUSE_BUFVEC_INIT(1);
    byte.buf[0].mem = "";
    if (size > 0)
        fuse_lowlevel_notify_store(file_session, handle->inode, (off_t)((size - 1) | 1), &byte, 0);
    fuse_lowlevel_notify_inval_inode(file_session, handle->inode, -1, 0);
}

static struct handle *handle_of(const struct fuse_file_info *info)
{
    return (struct handle *)(uintptr_t)info->fh;
}

static void close_handle(struct handle *handle)
{
    pthread_mutex_lock(&open_lock);
    list_remove(&handle->among_open);
    pthread_mutex_unlock(&open_lock);
    handle->file->kind->release(handle);
    node_put(handle->node);
    free(handle);
}

void file_close_all(void)
{
    FOR_EACH_LINK (link, &open_handles)
        close_handle(OWNER_OF(link, struct handle, among_open));
}

/* dash calls every errno an I/O error, so a failed open or read is explained as a command is. */
static void reply_failure(fuse_req_t request, const struct handle *handle, int error)
{
    if (handle->node != NULL && error != -EAGAIN && error != -EINTR && error != -ESTALE)
        node_fail(handle->node, "file", handle->file->name, error);
    fuse_reply_err(request, -error);
}

/* The files' modes alone would not stop root. */
static int check_access(const struct file *file, int flags)
{
    const bool is_for_writing = file->kind->write != NULL;

    if ((flags & O_ACCMODE) == (is_for_writing ? O_WRONLY : O_RDONLY))
        return 0;
    return set_error(EACCES, "%s can only be %s", file->name, is_for_writing ? "written" : "read");
}

static int open_handle(const struct handle *what, struct fuse_file_info *info)
{
    const struct file_kind *kind = what->file->kind;
    struct handle *handle = calloc(1, kind->handle_size);
    if (handle == NULL)
        return no_memory();

    *handle = *what;
    const int result = kind->open(handle);
    if (result < 0) {
        free(handle);
        return result;
    }
    pthread_mutex_lock(&open_lock);
    list_add(&open_handles, &handle->among_open);
    pthread_mutex_unlock(&open_lock);

    info->fh = (uintptr_t)handle;
    info->direct_io = true;
    info->keep_cache = handle->keeps_cache;
    info->nonseekable = kind->is_stream;
    info->noflush = kind->flush == NULL;
    return 0;
}

void file_open(fuse_req_t request, struct handle what, struct fuse_file_info *info)
{
    what.opener = fuse_req_ctx(request)->pid;

    const int access = check_access(what.file, info->flags);
    const int result = access < 0 ? access : open_handle(&what, info);

    if (result == 0) {
        if (fuse_reply_open(request, info) != 0)
            close_handle(handle_of(info));
        return;
    }
    if (access < 0)
        fuse_reply_err(request, -access);
    else
        reply_failure(request, &what, result);
    node_put(what.node);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    const struct file_kind *kind = handle->file->kind;
    /*
     * The kernel names a lock owner for a direct read() (FUSE_READ_LOCKOWNER), and none when it
     * fills its page cache. libfuse passes the owner on, although it promises that only for locks.
     */
    const struct reading reading = {request, size, (uint64_t)offset, info,
                                    info->lock_owner == 0 && !kind->is_directory};

    (void)inode;
    /* All readers would share the cache, so a splice is refused, and its caller turns to read(). */
    if (reading.is_for_cache &&
        (kind->is_mapped == NULL || !kind->is_mapped(handle, fuse_req_ctx(request)->pid))) {
        fuse_reply_err(request, EINVAL);
        return;
    }

    const int result = kind->read(handle, &reading);
    if (result < 0)
        reply_failure(request, handle, result);
}

static void on_write(fuse_req_t request, fuse_ino_t inode, const char *data, size_t size,
                     off_t offset, struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    const int result =
        handle->file->kind->write(handle, fuse_req_ctx(request)->pid, data, size, (uint64_t)offset);

    (void)inode;
    if (result < 0)
        fuse_reply_err(request, -result);
    else
        fuse_reply_write(request, size);
}

static void on_flush(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    const struct file_kind *kind = handle->file->kind;

    (void)inode;
    fuse_reply_err(request, kind->flush != NULL ? -kind->flush(handle) : 0);
}

static void on_poll(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info,
                    struct fuse_pollhandle *kernel_handle)
{
    struct handle *handle = handle_of(info);
    const struct file_kind *kind = handle->file->kind;
    unsigned events = kind->write != NULL ? POLLOUT | POLLWRNORM : POLLIN | POLLRDNORM;

    (void)inode;
    if (kind->is_readable == NULL && kernel_handle != NULL)
        fuse_pollhandle_destroy(kernel_handle);
    if (kind->is_readable != NULL && !kind->is_readable(handle, kernel_handle))
        events = 0;
    fuse_reply_poll(request, events);
}

static void on_release(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    (void)inode;
    close_handle(handle_of(info));
    fuse_reply_err(request, 0);
}

void file_add_operations(struct fuse_lowlevel_ops *operations)
{
    operations->read = on_read;
    operations->write = on_write;
    operations->flush = on_flush;
    operations->poll = on_poll;
    operations->release = on_release;
    operations->readdir = on_read;
    operations->releasedir = on_release;
}
