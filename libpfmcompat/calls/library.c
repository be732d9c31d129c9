#include "calls/library.h"

#include "calls/invocation.h"
#include "calls/pointers.h"
#include "calls/process.h"
#include "hooks/hooks.h"
#include "remote/remote.h"

#include <string.h>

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

static int resolve_afresh(struct frontend *frontend, int fd, struct frontend_handle *handle)
{
    (void)frontend;
    *handle = (struct frontend_handle){process_find_context(fd), fd};
    return handle->id != 0 || remote_is_context(fd) ? 0 : -EBADF;
}

static int resolve(struct frontend *frontend, int fd, struct frontend_handle *handle)
{
    *handle = (struct frontend_handle){process_cached_context(fd), fd};
    return engine_has(handle->id) ? 0 : resolve_afresh(frontend, fd, handle);
}

static int install(struct frontend *frontend, int program_end, context_id id)
{
    (void)frontend;
    process_remember(program_end, id);
    hooks_install();
    return program_end;
}

static const struct frontend_ops LIBRARY_FRONTEND = {copy_in, copy_out, resolve, install};

struct frontend library_frontend(void)
{
    struct frontend frontend = {.ops = &LIBRARY_FRONTEND, .size_max = SIZE_MAX};

    process_identify(&frontend.tid, &frontend.pid);
    return frontend;
}

int64_t library_call(int fd, struct call *call)
{
    struct frontend frontend = library_frontend();

    return invocation_call(&(struct invocation){&frontend, (uint64_t[]){(uint64_t)fd}, NULL}, call);
}

/* Every mmap of a file comes here, and a stale cache must not put a buffer in its place. */
int library_buffer_to_map(int fd, uint64_t length, int protection)
{
    static const struct frontend_ops MAPPING_FRONTEND = {.resolve = resolve_afresh};

    if (sys_socket_inode(fd) == 0)
        return -EBADF;

    struct frontend frontend = library_frontend();
    frontend.ops = &MAPPING_FRONTEND;
    return frontend_buffer_to_map(&frontend, fd, length, protection);
}

int64_t library_return(int64_t result, int saved_errno)
{
    errno = result < 0 ? (int)-result : saved_errno;
    return result < 0 ? -1 : result;
}
