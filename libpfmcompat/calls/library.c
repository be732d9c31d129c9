/* Gives the calls access to this process's own memory and descriptors. A bad pointer is EFAULT. */
#include "calls/library.h"

#include "remote/remote.h"

#include <linux/futex.h>
#include <string.h>

static int (*after_creation)(void);

/* This operation atomically adds 0 to the word. */
bool pointers_allow_writing(uint64_t word)
{
    static int nobody_waits;
    const int saved_errno = errno;
    const long result = SYS(futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0L, 0L, word,
                            (long)FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff));

    errno = saved_errno;
    return result >= 0;
}

static int copy_in(struct frontend *frontend, void *to, uint64_t from, size_t size)
{
    (void)frontend;
    if (!pointers_allow(from, size, false))
        return -EFAULT;
    memcpy(to, (const void *)from, size);
    return 0;
}

static int copy_out(struct frontend *frontend, uint64_t to, const void *from, size_t size)
{
    (void)frontend;
    if (!pointers_allow(to, size, true))
        return -EFAULT;
    memcpy((void *)to, from, size);
    return 0;
}

static int resolve(struct frontend *frontend, int fd, struct frontend_handle *handle)
{
    (void)frontend;
    *handle = (struct frontend_handle){process_cached_context(fd), fd};
    /* The descriptor has just raised the handler's signal, so the kernel need not be asked. */
    if (!engine_is_in_handler_of(handle->id))
        handle->id = process_find_context(fd);
    return handle->id != 0 || remote_is_context(fd) ? 0 : -EBADF;
}

static int install(struct frontend *frontend, int fd, context_id id)
{
    (void)frontend;
    process_note_creation(fd, id);

    const int result = after_creation != NULL ? after_creation() : 0;
    if (result < 0)
        close(fd);
    return result < 0 ? result : fd;
}

void library_call_after_creation(int (*callback)(void))
{
    after_creation = callback;
}

struct frontend library_frontend(void)
{
    static const struct frontend_ops OPS = {copy_in, copy_out, resolve, install};
    struct frontend frontend = {.ops = &OPS, .size_max = SIZE_MAX};

    process_identify(&frontend.tid, &frontend.pid);
    return frontend;
}

int library_buffer_to_map(int fd, uint64_t length, int protection)
{
    if (sys_socket_inode(fd) == 0)
        return -EBADF;

    struct frontend frontend = library_frontend();
    return frontend_buffer_to_map(&frontend, fd, length, protection);
}

void library_note_async(int fd)
{
    pid_t ids[2];

    if (!remote_is_context(fd))
        return;
    process_identify(&ids[0], &ids[1]); /* a new child must first drop its parent's contexts */
    engine_keep_across_exec(process_find_context(fd));
}

int64_t library_return(int64_t result, int saved_errno)
{
    errno = result < 0 ? (int)-result : saved_errno;
    return result < 0 ? -1 : result;
}
