/* Copies a call's arguments in and out through its frontend, and sends the call to the engine. */
#include "calls/invocation.h"

#include "compat/compat.h"
#include "proto/short_message.h"
#include "support/log.h"
#include "support/sys.h"

#include <string.h>
#include <sys/mman.h>

#define FORMAT_NAME_SIZE 64
#define TRACE_SIZE       768

static __attribute__((noinline)) int64_t
make_traced(const struct entry_point *entry, struct frontend *frontend, const uint64_t *args)
{
    char storage[TRACE_SIZE];
    struct text arguments = TEXT_IN(storage);
    const int64_t result = entry->make(&(struct invocation){entry, frontend, args, &arguments});

    if (result != -ERESTART)
        trace_line(frontend->tid, entry->name, &arguments, result);
    return result;
}

int64_t invocation_make(const struct entry_point *entry, struct frontend *frontend,
                        const uint64_t *args)
{
    if (log_is_tracing())
        return make_traced(entry, frontend, args);
    return entry->make(&(struct invocation){entry, frontend, args, NULL});
}

static int refuse_pointer(uint64_t address, const char *access)
{
    if (address == 0)
        return log_error(EFAULT, "a required pointer is NULL");
    return log_error(EFAULT, "an argument points at memory that cannot be %s", access);
}

int invocation_copy_in(const struct invocation *invocation, void *to, uint64_t from, size_t size)
{
    struct frontend *frontend = invocation->frontend;
    const int result = frontend->ops->copy_in(frontend, to, from, size);

    return result == -EFAULT ? refuse_pointer(from, "read") : result;
}

int invocation_copy_out(const struct invocation *invocation, uint64_t to, const void *from,
                        size_t size)
{
    struct frontend *frontend = invocation->frontend;
    const int result = frontend->ops->copy_out(frontend, to, from, size);

    return result == -EFAULT ? refuse_pointer(to, "written") : result;
}

int invocation_resolve(const struct invocation *invocation, struct frontend_handle *handle)
{
    const int fd = (int)invocation->args[0];

    if (invocation->trace != NULL)
        text_add(invocation->trace, "%d", fd);

    const int result = invocation->frontend->ops->resolve(invocation->frontend, fd, handle);
    if (result == -EBADF)
        return set_error(EBADF, "descriptor %d is not an open perfmon context", fd);
    return result;
}

int64_t invocation_send(const struct invocation *invocation, const struct frontend_handle *handle,
                        struct call *call)
{
    const struct caller caller = {invocation->frontend->tid, invocation->frontend->pid,
                                  (int)invocation->args[0]};
    const int64_t result = handle->id == 0 ? engine_forward(handle->remote_fd, &caller, call)
                           : invocation->frontend->takes_restart
                               ? engine_try_call(handle->id, &caller, call)
                               : engine_call(handle->id, &caller, call);

    if (invocation->trace != NULL && result != -ERESTART)
        trace_call(invocation->trace, call, result, handle->id != 0);
    return result;
}

int64_t invocation_call(const struct invocation *invocation, struct call *call)
{
    struct frontend_handle handle;
    const int result = invocation_resolve(invocation, &handle);

    return result < 0 ? result : invocation_send(invocation, &handle, call);
}

struct scratch scratch_take(void *on_stack, size_t size)
{
    void *mapped = NULL;

    if (size <= ARG_MEM_MAX)
        return (struct scratch){on_stack, 0};
    /* Populated by the kernel, so that the program's count of page faults stays its own. */
    sys_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, &mapped);
    return (struct scratch){mapped, mapped != NULL ? size : 0};
}

void scratch_release(const struct scratch *scratch)
{
    if (scratch->mapped_size > 0)
        sys_unmap(scratch->bytes, scratch->mapped_size);
}

int64_t invocation_vector(const struct invocation *invocation, const struct vector_form *form,
                          uint64_t address, size_t count)
{
    const size_t size = count * form->size;
    struct call call = {.op = form->op, .arg = size, .size = count * form->engine_size};
    struct frontend_handle handle;

    int64_t result = invocation_resolve(invocation, &handle);
    if (result < 0)
        return result;
    /* A vector that is not copied goes without data, since the engine checks its limit first. */
    if (count == 0 || count > RELAXED_MAX_ELEMENTS)
        return invocation_send(invocation, &handle, &call);

    SCRATCH(scratch, size + (form->to_engine != NULL ? call.size : 0));
    char *elements = scratch.bytes;
    if (elements == NULL)
        return log_error(ENOMEM, "there is no memory for a vector of %zu elements: split it",
                         count);
    if ((result =
             invocation->frontend->ops->copy_in(invocation->frontend, elements, address, size)) < 0)
        return result == -EFAULT ? invocation_send(invocation, &handle, &call) : result;

    for (size_t i = 0; form->check != NULL && i < count; i++)
        if ((result = form->check(elements + i * form->size)) < 0)
            return result;

    char *converted = form->to_engine != NULL ? elements + size : elements;
    for (size_t i = 0; form->to_engine != NULL && i < count; i++)
        form->to_engine(elements + i * form->size,
                        memset(converted + i * form->engine_size, 0, form->engine_size));
    call.data = converted;
    result = invocation_send(invocation, &handle, &call);
    if ((form->op != CALL_READ_PMDS && form->op != CALL_GETINFO_SETS) || result == -E2BIG)
        return result;
    for (size_t i = 0; form->from_engine != NULL && i < count; i++)
        form->from_engine(elements + i * form->size, converted + i * form->engine_size);

    const int copied = invocation_copy_out(invocation, address, elements, size);
    return copied < 0 ? copied : result;
}

int invocation_named_format(const struct invocation *invocation, const char *name, uint64_t arg,
                            uint64_t arg_size, struct buffer_request *request)
{
    enum buffer_format format;
    uint64_t argument[FORMAT_ARG_MAX / sizeof(uint64_t)];

    int result = engine_check_format(
        name, arg_size == invocation->frontend->size_max ? UINT64_MAX : arg_size, &format);
    if (result < 0 || (result = invocation_copy_in(invocation, argument, arg, (size_t)result)) < 0)
        return result;
    *request = (struct buffer_request){.format = format};
    engine_read_format(argument, invocation->frontend->size_max == UINT32_MAX, request);
    return 0;
}

int invocation_format(const struct invocation *invocation, uint64_t name, uint64_t arg,
                      uint64_t arg_size, struct buffer_request *request)
{
    char text[FORMAT_NAME_SIZE] = "";

    *request = (struct buffer_request){.format = BUFFER_NONE};
    if (name == 0)
        return 0;
    /* The name is copied byte by byte, since the memory after its end may be unreadable. */
    for (size_t length = 0; length < sizeof(text) / 2 && strlen(text) == length; length++) {
        const int result = invocation_copy_in(invocation, text + length, name + length, 1);
        if (result < 0)
            return result;
    }
    return invocation_named_format(invocation, text, arg, arg_size, request);
}

int invocation_create(const struct invocation *invocation, const struct creation *creation)
{
    struct frontend *frontend = invocation->frontend;
    struct creation wanted = *creation;
    context_id id;

    wanted.flags &= ~CONTEXT_SHORT_MESSAGES;
    wanted.flags |= compat_needs_early_restart(frontend->pid) ? PFMC_FL_RELAXED : 0;
    if (invocation->trace != NULL)
        trace_creation(invocation->trace, creation);
    for (const struct abi_calls *abi = frontend->abi; abi != NULL; abi = abi->base) {
        const int result = abi->check_creation != NULL ? abi->check_creation(creation) : 0;
        if (result < 0)
            return result;
        wanted.flags |= abi->short_messages ? CONTEXT_SHORT_MESSAGES : 0;
    }

    const int user_fd =
        engine_create(&(struct caller){frontend->tid, frontend->pid, -1}, &wanted, &id);
    return user_fd < 0 ? user_fd : frontend->ops->install(frontend, user_fd, id);
}

int frontend_buffer_to_map(struct frontend *frontend, int fd, uint64_t length, int protection)
{
    const uint64_t args[] = {(uint64_t)fd};
    struct call call = {.op = CALL_MAP_BUFFER,
                        .arg = (protection & PROT_WRITE) != 0 ? CALL_MAP_WRITABLE : length,
                        .descriptor = -1};
    struct frontend_handle handle;

    const int resolved = frontend->ops->resolve(frontend, fd, &handle);
    if (resolved < 0)
        return resolved;

    const int64_t result =
        invocation_send(&(struct invocation){NULL, frontend, args, NULL}, &handle, &call);
    return result < 0 ? (int)result : call.descriptor;
}
