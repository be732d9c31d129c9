/* Provides a sampling buffer's memory: a sealed memfd, which only the engine can write. */
#include "driver/state.h"

#include "notify/notify.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/slab.h"

#include <string.h>
#include <sys/mman.h>

#define POPULATE_STEP (UINT64_C(16) << 10)

/* A read-only mapping that was handed to the program. */
struct buffer_mapping {
    struct buffer_mapping *older;
    const void *address;
    size_t size;
    uint64_t serial;
};

size_t driver_buffer_bytes(const struct buffer *buffer)
{
    return (buffer->request.size + sys_page_size() - 1) / sys_page_size() * sys_page_size();
}

int driver_refuse_no_buffer(void)
{
    return log_error(EINVAL, "the context has no sampling buffer: name a format when creating it, "
                             "or add one with pfmc_set_buffer");
}

int driver_copy_entries(const struct buffer *buffer, void *to, size_t size)
{
    const long copied = SYS(pread64, buffer->memfd, to, size, buffer->format->header_size);

    if (copied == (long)size)
        return 0;
    if (copied < 0 && copied != -EFAULT)
        return own_fd_refuse((int)-copied, "copying the entries");
    return log_error(EFAULT, "pfmc_drain: the destination cannot be written");
}

void memory_populate_ahead(struct buffer *buffer)
{
    if (buffer->populated >= buffer->request.size ||
        buffer->header.hdr_cur_offs + POPULATE_STEP / 2 < buffer->populated)
        return;

    const uint64_t left = buffer->request.size - buffer->populated;
    sys_populate(buffer->memory + buffer->populated, left < POPULATE_STEP ? left : POPULATE_STEP);
    buffer->populated += POPULATE_STEP;
}

static void release(struct buffer *buffer)
{
    if (buffer->memory == NULL)
        return;
    sys_unmap(buffer->memory, driver_buffer_bytes(buffer));
    own_fd_close(&buffer->memfd);
}

void memory_release_all(struct buffer *buffer)
{
    release(buffer);
    while (buffer->mappings != NULL) {
        struct buffer_mapping *mapping = buffer->mappings;
        buffer->mappings = mapping->older;
        sys_unmap(mapping->address, mapping->size);
        slab_give(mapping, sizeof(*mapping));
    }
}

static int provide(struct buffer *buffer)
{
    const size_t size = driver_buffer_bytes(buffer);
    void *memory = NULL;
    const int fd = sys_sealed_memfd("pfmcompat-buffer", size, F_SEAL_FUTURE_WRITE, &memory);

    if (fd == -EFBIG)
        return log_error(ENOMEM,
                         "a sampling buffer of %lu bytes is over the file size limit: raise it "
                         "with ulimit -f",
                         buffer->request.size);
    if (fd == -EMFILE || fd == -ENFILE)
        return own_fd_refuse(-fd, "a sampling buffer");
    if (fd < 0)
        return log_error(ENOMEM,
                         "there is no memory for a sampling buffer of %zu bytes (%s): ask for "
                         "less, or raise ulimit -v",
                         size, text_errno(-fd));
    SYS(madvise, memory, size, MADV_DONTFORK);
    buffer->memory = memory;
    buffer->memfd = own_fd_adopt(fd);
    return 0;
}

int driver_replace_buffer(struct context *context, const struct buffer_request *request)
{
    struct buffer *buffer = &context->buffer;
    struct buffer next = {.serial = buffer->serial + 1, .mappings = buffer->mappings};

    if (memcmp(request, &buffer->request, sizeof(*request)) == 0)
        return 0;

    int result = precise_prepare(request);
    if (result == 0)
        result = buffer_plan(buffer, request, &next);
    if (result == 0 && next.format != NULL && (result = provide(&next)) == 0)
        buffer_carry_over(buffer, &next);
    if (result < 0)
        return result;
    release(buffer);
    *buffer = next;
    context->masked_by_buffer &= has_buffer(context);
    return 0;
}

int driver_locate_buffer(struct context *context, const void **address)
{
    struct buffer *buffer = &context->buffer;

    if (!has_buffer(context))
        return driver_refuse_no_buffer();
    if (buffer->mappings == NULL || buffer->mappings->serial != buffer->serial) {
        const size_t size = driver_buffer_bytes(buffer);
        struct buffer_mapping *mapping = slab_take(sizeof(*mapping));
        void *mapped = NULL;
        if (mapping == NULL)
            return -ENOMEM;
        if (sys_map(size, PROT_READ, MAP_SHARED, buffer->memfd, &mapped) < 0) {
            slab_give(mapping, sizeof(*mapping));
            return log_error(ENOMEM,
                             "there is no room to map the sampling buffer: raise ulimit -v");
        }
        *mapping = (struct buffer_mapping){buffer->mappings, mapped, size, buffer->serial};
        buffer->mappings = mapping;
    }
    *address = buffer->mappings->address;
    return 0;
}

const void *driver_buffer_for_message(struct context *context)
{
    const void *address = NULL;

    if (has_flag(context, PFMC_FL_LONG_MSG) && has_buffer(context) &&
        context->notify->creator == getpid())
        driver_locate_buffer(context, &address);
    return address;
}

int driver_open_buffer(const struct context *context, uint64_t length)
{
    const struct buffer *buffer = &context->buffer;

    if (length == CALL_MAP_WRITABLE)
        return log_error(EINVAL, "mmap: the sampling buffer is read-only; map it with PROT_READ");
    if (!has_buffer(context))
        return driver_refuse_no_buffer();
    if (length > driver_buffer_bytes(buffer))
        return log_error(EINVAL, "mmap: %lu bytes are more than the sampling buffer's %zu", length,
                         driver_buffer_bytes(buffer));

    const int fd = SYS_INT(fcntl, buffer->memfd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L);
    return fd < 0 ? own_fd_refuse(-fd, "mapping the sampling buffer") : fd;
}
