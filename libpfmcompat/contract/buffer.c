#include "engine/buffer.h"

#include "engine/data_source.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/slab.h"
#include "support/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define HEADER_SIZE sizeof(pfm_dfl_smpl_hdr_t)
/* Pages are made present ahead of use, or a thread that samples its page faults would see ours. */
#define POPULATE_STEP (UINT64_C(64) << 10)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct buffer_view {
    struct buffer_view *older;
    const void *address;
    size_t size;
    uint64_t serial;
};

static uint64_t bytes_in_use;

static size_t in_whole_pages(uint64_t size)
{
    const size_t page_size = sys_page_size();

    return (size + page_size - 1) / page_size * page_size;
}

static size_t mapped_size(const struct buffer *buffer)
{
    return in_whole_pages(buffer->request.size);
}

static uint64_t entry_size(const pfm_dfl_smpl_hdr_t *header, regmask pmds)
{
    return sizeof(pfm_dfl_smpl_entry_t) + header->hdr_entry_extra +
           bit_count(pmds) * sizeof(uint64_t);
}

/* Readers go by either field, and must never find more in them than has been written. */
static void publish_extent(struct buffer *buffer)
{
    __atomic_store_n(&buffer->shared->hdr_cur_offs, buffer->header.hdr_cur_offs, __ATOMIC_RELEASE);
    __atomic_store_n(&buffer->shared->hdr_count, buffer->header.hdr_count, __ATOMIC_RELEASE);
}

int engine_check_format(const char *name, uint64_t arg_size, enum buffer_format *format)
{
    if (strcmp(name, PFM_DFL_SMPL_NAME) == 0)
        *format = BUFFER_DEFAULT;
    else if (strcmp(name, PFMC_MEM_SMPL_NAME) == 0)
        *format = BUFFER_MEM;
    else if (strncmp(name, "pebs", 4) == 0)
        return log_error(EINVAL,
                         "the sampling format \"%s\" is not supported, as its records are an old "
                         "CPU's own: sample mem-loads or mem-stores with the format \"mem\"",
                         name);
    else
        return log_error(EINVAL, "there is no sampling format \"%s\": use \"default\" or \"mem\"",
                         name);

    if (arg_size != sizeof(pfm_dfl_smpl_arg_t) && arg_size != UINT64_MAX)
        return log_error(EINVAL, "the sampling format's argument has %zu bytes, not %lu",
                         sizeof(pfm_dfl_smpl_arg_t), arg_size);
    return 0;
}

static int check_size(const pfm_dfl_smpl_hdr_t *header)
{
    const uint64_t size = header->hdr_buf_size;

    if (size < HEADER_SIZE + header->hdr_min_buf_space)
        return log_error(EINVAL, "a sampling buffer of %lu bytes is too small: the least is %lu",
                         size, HEADER_SIZE + header->hdr_min_buf_space);
    if (size > MAX_BUFFER_SIZE)
        return log_error(ENOMEM, "a sampling buffer of %lu bytes is over the limit of 1 GiB", size);
    if (!sys_file_may_have_size(in_whole_pages(size)))
        return log_error(ENOMEM,
                         "a sampling buffer of %lu bytes is over the file size limit: raise "
                         "it with ulimit -f",
                         size);
    if (header->hdr_count > 0 && header->hdr_cur_offs > size - header->hdr_min_buf_space)
        return log_error(ENOSPC,
                         "%lu unread samples would fill a buffer of %lu bytes: drain or reset "
                         "first",
                         header->hdr_count, size);
    return 0;
}

static void release_memory(struct buffer *buffer)
{
    if (buffer->shared != NULL) {
        sys_unmap(buffer->shared, mapped_size(buffer));
        bytes_in_use -= mapped_size(buffer);
    }
    buffer->shared = NULL;
    own_fd_close(&buffer->memfd);
}

/* The seals come after our own mapping, which is then the only writable one there can be. */
static int make_memory(struct buffer *buffer)
{
    const size_t size = mapped_size(buffer);
    const int fd =
        own_fd_adopt(SYS_INT(memfd_create, "pfmcompat-buffer", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                     OWN_FD_CLOSE_ON_EXEC);
    if (fd < 0) {
        own_fd_refuse(-fd, "a sampling buffer");
        return fd;
    }

    void *address = NULL;
    buffer->memfd = fd;
    int result = SYS_INT(ftruncate, fd, size);
    if (result == 0 &&
        (result = sys_map(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, &address)) == 0) {
        buffer->shared = address;
        bytes_in_use += size;
        SYS(madvise, address, size, MADV_DONTFORK);
        result = SYS_INT(fcntl, fd, F_ADD_SEALS,
                         (long)(F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL));
    }
    if (result == 0)
        return 0;
    release_memory(buffer);
    log_error(ENOMEM,
              "there is no memory for a sampling buffer of %zu bytes (%s): ask for "
              "less, or raise ulimit -v",
              size, text_errno(-result));
    return -ENOMEM;
}

int buffer_replace(struct buffer *buffer, const struct buffer_request *request)
{
    if (memcmp(request, &buffer->request, sizeof(*request)) == 0)
        return 0;
    if (request->format > BUFFER_MEM)
        return log_error(EINVAL, "there is no sampling format number %u", request->format);
    if (request->format != buffer->request.format && buffer->header.hdr_count > 0)
        return log_error(EBUSY,
                         "%lu unread samples cannot be kept in another format or in none: "
                         "drain or reset first",
                         buffer->header.hdr_count);

    struct buffer next = {.serial = buffer->serial + 1, .memfd = -1, .views = buffer->views};
    if (request->format != BUFFER_NONE) {
        pfm_dfl_smpl_hdr_t *header = &next.header;
        next.request = *request;
        *header = buffer->header;
        header->hdr_cur_offs = header->hdr_count > 0 ? header->hdr_cur_offs : HEADER_SIZE;
        header->hdr_buf_size = request->size;
        header->hdr_buf_flags = request->flags;
        header->hdr_version = PFM_DFL_SMPL_VERSION;
        header->hdr_features = PFMC_HDR_HAS_FILLS;
        header->hdr_entry_extra = request->format == BUFFER_MEM ? MEM_ENTRY_EXTRA : 0;
        header->hdr_min_buf_space = entry_size(header, pmu_registers()->pmds);

        int result = check_size(header);
        if (result < 0 || (result = make_memory(&next)) < 0)
            return result;
        *next.shared = *header;
        if (header->hdr_count > 0)
            memcpy(next.shared + 1, buffer->shared + 1, header->hdr_cur_offs - HEADER_SIZE);
    }
    release_memory(buffer);
    *buffer = next;
    return 0;
}

void buffer_destroy(struct buffer *buffer)
{
    release_memory(buffer);
    while (buffer->views != NULL) {
        struct buffer_view *view = buffer->views;
        buffer->views = view->older;
        sys_unmap(view->address, view->size);
        slab_give(view, sizeof(*view));
    }
}

bool buffer_is_full(const struct buffer *buffer)
{
    return buffer_room(buffer, 0) == 0;
}

uint64_t buffer_room(const struct buffer *buffer, regmask smpl_pmds)
{
    const pfm_dfl_smpl_hdr_t *header = &buffer->header;
    const uint64_t last_start = header->hdr_buf_size - header->hdr_min_buf_space;

    if (header->hdr_cur_offs > last_start)
        return 0;
    return (last_start - header->hdr_cur_offs) / entry_size(header, smpl_pmds) + 1;
}

static void populate_ahead(struct buffer *buffer, uint64_t end)
{
    while (buffer->populated < end) {
        const uint64_t left = mapped_size(buffer) - buffer->populated;
        const uint64_t step = left < POPULATE_STEP ? left : POPULATE_STEP;
        SYS(madvise, (char *)buffer->shared + buffer->populated, step, MADV_POPULATE_WRITE);
        buffer->populated += step;
    }
}

static void append(struct buffer *buffer, struct set *set, unsigned pmd,
                   const struct sample *sample)
{
    pfm_dfl_smpl_hdr_t *header = &buffer->header;
    const struct counter *counter = counter_of(set, pmd);
    const uint64_t end = header->hdr_cur_offs + entry_size(header, counter->smpl_pmds);
    pfm_dfl_smpl_entry_t *entry = (void *)((char *)buffer->shared + header->hdr_cur_offs);
    uint64_t *values = (void *)((char *)entry + entry_size(header, 0));

    populate_ahead(buffer, end);
    *entry = (pfm_dfl_smpl_entry_t){
        .pid = sample->tid,
        .ovfl_pmd = (uint16_t)pmd,
        .num_pmds = (uint16_t)bit_count(counter->smpl_pmds),
        .last_reset_val = counter->last_reset,
        .ip = sample->ip,
        .tstamp = sample->time,
        .cpu = (uint16_t)sample->cpu,
        .set = set->id,
        .tgid = sample->pid,
    };
    if (buffer->request.format == BUFFER_MEM)
        data_source_describe(sample, (void *)entry);
    FOR_EACH_BIT (recorded, counter->smpl_pmds) {
        const uint64_t value = counter_of(set, recorded)->value;
        /* A clock that was sampled just before its overflow. */
        *values++ = recorded == pmd && can_overflow(value) ? 0 : value;
    }
    if (bit_count(counter->smpl_pmds) > header->hdr_smpl_pmds)
        buffer->shared->hdr_smpl_pmds = header->hdr_smpl_pmds = bit_count(counter->smpl_pmds);
    header->hdr_cur_offs = end;
    header->hdr_count++;
    publish_extent(buffer);
}

bool buffer_record(struct buffer *buffer, struct set *set, unsigned pmd,
                   const struct sample *sample)
{
    if (buffer_is_full(buffer))
        buffer_count_lost(buffer, 1);
    else
        append(buffer, set, pmd, sample);
    if (!buffer_is_full(buffer))
        return false;
    buffer->shared->hdr_fills = ++buffer->header.hdr_fills;
    buffer_begin_batch(buffer);
    return true;
}

void buffer_begin_batch(struct buffer *buffer)
{
    buffer->shared->hdr_overflows = ++buffer->header.hdr_overflows;
}

void buffer_count_lost(struct buffer *buffer, uint64_t overflows)
{
    buffer->shared->hdr_lost = buffer->header.hdr_lost += overflows;
}

void buffer_empty(struct buffer *buffer)
{
    buffer->header.hdr_count = 0;
    buffer->header.hdr_cur_offs = HEADER_SIZE;
    publish_extent(buffer);
    buffer->shared->hdr_resets = ++buffer->header.hdr_resets;
}

int64_t buffer_drain(struct buffer *buffer, void *to, size_t size)
{
    pfm_dfl_smpl_hdr_t *header = &buffer->header;
    char *entries = (char *)(buffer->shared + 1);
    const size_t held = header->hdr_cur_offs - HEADER_SIZE;

    if (held == 0)
        return 0;
    if (size >= held) {
        memcpy(to, entries, held);
        buffer_empty(buffer);
        return (int64_t)held;
    }

    pfmc_iter_t fitting = pfmc_iter_drained(header, entries, size);
    while (pfmc_iter_next(&fitting) != NULL)
        header->hdr_count--;
    const size_t moved = size - fitting.left;
    if (moved == 0)
        return log_error(ENOSPC, "pfmc_drain: %zu bytes cannot hold the first entry; %lu hold any",
                         size, header->hdr_min_buf_space);
    memcpy(to, entries, moved);
    header->hdr_cur_offs -= moved;
    publish_extent(buffer);
    memmove(entries, entries + moved, held - moved);
    buffer->shared->hdr_resets = ++header->hdr_resets;
    return (int64_t)moved;
}

int buffer_locate(struct buffer *buffer, const void **address)
{
    if (buffer->shared == NULL)
        return buffer_refuse_none();
    if (buffer->views == NULL || buffer->views->serial != buffer->serial) {
        struct buffer_view *view = slab_take(sizeof(*view));
        void *mapped = NULL;
        if (view == NULL)
            return -ENOMEM;
        if (sys_map(mapped_size(buffer), PROT_READ, MAP_SHARED, buffer->memfd, &mapped) < 0) {
            slab_give(view, sizeof(*view));
            return log_error(ENOMEM,
                             "there is no room to map the sampling buffer: raise ulimit -v");
        }
        *view = (struct buffer_view){buffer->views, mapped, mapped_size(buffer), buffer->serial};
        buffer->views = view;
    }
    *address = buffer->views->address;
    return 0;
}

int buffer_open_for_mapping(const struct buffer *buffer, uint64_t length)
{
    if (length == CALL_MAP_WRITABLE)
        return log_error(EINVAL, "mmap: the sampling buffer is read-only; map it with PROT_READ");
    if (buffer->shared == NULL)
        return buffer_refuse_none();
    if (length > mapped_size(buffer))
        return log_error(EINVAL, "mmap: %lu bytes are more than the sampling buffer's %zu", length,
                         mapped_size(buffer));

    const int fd = SYS_INT(fcntl, buffer->memfd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L);
    return fd < 0 ? own_fd_refuse(-fd, "mapping the sampling buffer") : fd;
}

uint64_t buffer_bytes_in_use(void)
{
    return bytes_in_use;
}

void buffer_forget_all(void)
{
    bytes_in_use = 0;
}

int buffer_refuse_none(void)
{
    return log_error(EINVAL,
                     "the context has no sampling buffer: name a format when creating it, or "
                     "add one with pfmc_set_buffer");
}
