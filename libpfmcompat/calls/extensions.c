/* The context calls of pfmcompat.h. */
#include "calls/invocation.h"
#include "calls/library.h"
#include "calls/pointers.h"
#include "support/log.h"

#define ALWAYS_CHECKED 16384

static int64_t make(const char *name, int64_t (*body)(const struct invocation *),
                    const uint64_t *args)
{
    const int saved_errno = errno;
    struct frontend frontend = library_frontend();

    return library_return(invocation_make(&(struct entry_point){name, body}, &frontend, args),
                          saved_errno);
}

static int64_t reset(const struct invocation *invocation)
{
    return invocation_call(invocation,
                           &(struct call){.op = CALL_RESET, .arg = invocation->args[1]});
}

EXPORTED int pfmc_reset(int fd, unsigned what)
{
    return (int)make("pfmc_reset", reset, (uint64_t[]){(uint64_t)fd, what});
}

/* The engine writes straight into the destination, which is checked first so as to lose nothing. */
static int64_t drain(const struct invocation *invocation)
{
    const uint64_t to = invocation->args[1];
    size_t size = invocation->args[2];
    struct frontend_handle handle;

    int64_t result = invocation_resolve(invocation, &handle);
    if (result < 0)
        return result;
    /* A large one is checked, and so made resident, only as far as there are entries. */
    if (size > ALWAYS_CHECKED) {
        if ((result =
                 invocation_send(invocation, &handle, &(struct call){.op = CALL_COPY_BUFFER})) < 0)
            return result;
        if ((uint64_t)result < size - ALWAYS_CHECKED)
            size = (size_t)result + ALWAYS_CHECKED;
    }
    if (!pointers_allow(to, size, true))
        return log_error(EFAULT, "pfmc_drain: the destination cannot be written");
    return invocation_send(invocation, &handle,
                           &(struct call){.op = CALL_DRAIN, .data = (void *)to, .size = size});
}

EXPORTED ssize_t pfmc_drain(int fd, void *dst, size_t size)
{
    return make("pfmc_drain", drain, (uint64_t[]){(uint64_t)fd, (uintptr_t)dst, size});
}

static int64_t set_buffer(const struct invocation *invocation)
{
    const uint64_t *args = invocation->args;
    struct buffer_request request;
    struct frontend_handle handle;

    int result = invocation_resolve(invocation, &handle);
    if (result < 0 ||
        (result = invocation_format(invocation, args[1], args[2], args[3], &request)) < 0)
        return result;
    return invocation_send(
        invocation, &handle,
        &(struct call){.op = CALL_SET_BUFFER, .data = &request, .size = sizeof(request)});
}

EXPORTED int pfmc_set_buffer(int fd, const char *format, const void *arg, size_t arg_size)
{
    return (int)make("pfmc_set_buffer", set_buffer,
                     (uint64_t[]){(uint64_t)fd, (uintptr_t)format, (uintptr_t)arg, arg_size});
}

static int64_t locate_buffer(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = CALL_LOCATE_BUFFER,
                                                      .data = (void *)invocation->args[1],
                                                      .size = sizeof(void *)});
}

EXPORTED const void *pfmc_buffer(int fd)
{
    const void *header = NULL;

    make("pfmc_buffer", locate_buffer, (uint64_t[]){(uint64_t)fd, (uintptr_t)&header});
    return header;
}

EXPORTED const char *pfmc_last_error(void)
{
    return log_last_error();
}
