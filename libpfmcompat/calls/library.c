#include "calls/library.h"

#include "calls/attempt.h"
#include "calls/pointers.h"
#include "calls/process.h"
#include "hooks/hooks.h"
#include "remote/remote.h"

#include <string.h>

static int copy_in(struct door *door, void *to, uint64_t from, size_t size)
{
    (void)door;
    if (!pointers_allow(from, size, false))
        return -EFAULT;
    memcpy(to, (const void *)from, size);
    return 0;
}

static int copy_out(struct door *door, uint64_t to, const void *from, size_t size)
{
    (void)door;
    if (!pointers_allow(to, size, true))
        return -EFAULT;
    memcpy((void *)to, from, size);
    return 0;
}

static int resolve_afresh(struct door *door, int fd, struct door_handle *handle)
{
    (void)door;
    *handle = (struct door_handle){process_find_context(fd), fd};
    return handle->id != 0 || remote_is_context(fd) ? 0 : -EBADF;
}

static int resolve(struct door *door, int fd, struct door_handle *handle)
{
    *handle = (struct door_handle){process_cached_context(fd), fd};
    return engine_has(handle->id) ? 0 : resolve_afresh(door, fd, handle);
}

static int install(struct door *door, int program_end, context_id id)
{
    (void)door;
    process_remember(program_end, id);
    hooks_install();
    return program_end;
}

static const struct door_ops LIBRARY_DOOR = {copy_in, copy_out, resolve, install};

struct door library_door(void)
{
    struct door door = {.ops = &LIBRARY_DOOR, .size_max = SIZE_MAX};

    process_identify(&door.tid, &door.pid);
    return door;
}

int64_t library_call(int fd, struct call *call)
{
    struct door door = library_door();

    return attempt_call(&(struct attempt){&door, (uint64_t[]){(uint64_t)fd}, NULL}, call);
}

/* Every mmap of a file comes here, and a stale cache must not put a buffer in its place. */
int library_buffer_to_map(int fd, uint64_t length, int protection)
{
    static const struct door_ops MAPPING_DOOR = {.resolve = resolve_afresh};

    if (sys_socket_inode(fd) == 0)
        return -EBADF;

    struct door door = library_door();
    door.ops = &MAPPING_DOOR;
    return door_buffer_to_map(&door, fd, length, protection);
}

int64_t library_return(int64_t result, int saved_errno)
{
    errno = result < 0 ? (int)-result : saved_errno;
    return result < 0 ? -1 : result;
}
