/* Fills and empties a sampling buffer, in memory that the engine provides. */
#include "contract/contract.h"

#include "support/log.h"

#include <errno.h>
#include <string.h>

static uint64_t entry_size(const struct buffer *buffer, regmask pmds)
{
    return buffer->entry_size + (buffer->format->is_pebs ? 0 : bit_count(pmds) * sizeof(uint64_t));
}

void buffer_publish(const struct buffer *buffer)
{
    if (buffer->format != NULL)
        buffer->format->write_header(buffer);
}

static int check_size(const struct buffer *buffer)
{
    const pfm_dfl_smpl_hdr_t *header = &buffer->header;
    const uint64_t size = buffer->request.size;
    const uint64_t least = buffer->format->header_size + header->hdr_min_buf_space;

    if (size < least)
        return log_error(EINVAL, "a sampling buffer of %lu bytes is too small: the least is %lu",
                         size, least);
    if (size > MAX_BUFFER_SIZE)
        return log_error(ENOMEM, "a sampling buffer of %lu bytes is over the limit of 1 GiB", size);
    if (buffer_is_full_after(buffer, 0))
        return log_error(ENOSPC,
                         "%lu unread samples would fill a buffer of %lu bytes: drain or reset "
                         "first",
                         header->hdr_count, size);
    return 0;
}

int buffer_plan(const struct buffer *buffer, const struct buffer_request *request,
                struct buffer *next)
{
    pfm_dfl_smpl_hdr_t *header = &next->header;

    next->format = formats_find(request->format);
    if (next->format == NULL && request->format != BUFFER_NONE)
        return log_error(EINVAL, "there is no sampling format number %u", request->format);
    if (next->format != buffer->format && buffer->header.hdr_count > 0)
        return log_error(EBUSY,
                         "%lu unread samples cannot be kept in another format or in none: "
                         "drain or reset first",
                         buffer->header.hdr_count);
    if (next->format == NULL)
        return 0;

    next->request = *request;
    *header = buffer->header;
    header->hdr_cur_offs = header->hdr_count > 0 ? header->hdr_cur_offs : next->format->header_size;
    header->hdr_buf_size = request->size;
    header->hdr_buf_flags = request->flags;
    header->hdr_version = PFM_DFL_SMPL_VERSION;
    header->hdr_features = PFMC_HDR_HAS_FILLS;
    header->hdr_entry_extra = next->format->entry_size - sizeof(pfm_dfl_smpl_entry_t);
    next->entry_size = next->format->entry_size;
    if (next->format->plan != NULL)
        next->format->plan(next);
    header->hdr_min_buf_space = entry_size(next, pmu_registers()->pmds);
    if (header->hdr_smpl_pmds > bit_count(pmu_registers()->pmds))
        header->hdr_min_buf_space = next->entry_size + header->hdr_smpl_pmds * sizeof(uint64_t);
    return check_size(next);
}

int buffer_check_replacement(const struct buffer *buffer, const struct buffer_request *request)
{
    const struct sample_format *next = formats_find(request->format);

    if ((next != NULL && next->is_pebs) || (buffer->format != NULL && buffer->format->is_pebs))
        return log_error(EINVAL, "a PEBS buffer belongs to its context from creation to the end: "
                                 "create another context");
    return 0;
}

int buffer_check_entry(const struct buffer *buffer, regmask pmds)
{
    const uint64_t least = buffer->format->header_size + entry_size(buffer, pmds);

    if (buffer->request.size >= least)
        return 0;
    return log_error(
        EINVAL,
        "a sampling buffer of %lu bytes is too small for entries with %u PMDs: the least is %lu",
        buffer->request.size, bit_count(pmds), least);
}

void buffer_carry_over(const struct buffer *buffer, struct buffer *next)
{
    const size_t first = next->format->header_size;

    if (next->header.hdr_count > 0)
        memcpy(next->memory + first, buffer->memory + first, next->header.hdr_cur_offs - first);
    buffer_publish(next);
}

bool buffer_is_full_after(const struct buffer *buffer, unsigned entries)
{
    const pfm_dfl_smpl_hdr_t *header = &buffer->header;

    return header->hdr_cur_offs + (entries + 1) * header->hdr_min_buf_space > header->hdr_buf_size;
}

bool buffer_record(struct buffer *buffer, struct set *set, unsigned pmd,
                   const struct sample *sample)
{
    pfm_dfl_smpl_hdr_t *header = &buffer->header;
    const regmask recorded = counter_of(set, pmd)->smpl_pmds;
    const uint64_t size = entry_size(buffer, recorded);

    /* Only a program that records the PMDs of IBS or LBR gives up the room for them. */
    if (size > header->hdr_min_buf_space)
        header->hdr_min_buf_space = size;
    if (buffer_is_full_after(buffer, 0) || (buffer->format->is_pebs && sample->payload == NULL)) {
        header->hdr_lost++;
    } else {
        buffer->format->write_entry(buffer->memory + header->hdr_cur_offs, set, pmd, sample);
        if (recorded != 0 && bit_count(recorded) > header->hdr_smpl_pmds)
            header->hdr_smpl_pmds = bit_count(recorded);
        header->hdr_cur_offs += size;
        header->hdr_count++;
    }

    if (!buffer_is_full_after(buffer, 0))
        return false;
    header->hdr_fills++;
    header->hdr_overflows++;
    return true;
}

void buffer_count_lost(struct buffer *buffer, uint64_t overflows)
{
    buffer->header.hdr_lost += overflows;
    buffer_publish(buffer);
}

void buffer_empty(struct buffer *buffer)
{
    buffer->header.hdr_count = 0;
    buffer->header.hdr_cur_offs = buffer->format->header_size;
    buffer->header.hdr_resets++;
    buffer_publish(buffer);
}

/* Gives the size of the oldest whole entries that fit in `size` bytes, and their number. */
static size_t oldest_entries(const struct buffer *buffer, size_t size, uint64_t *count)
{
    const size_t held = buffer->header.hdr_cur_offs - buffer->format->header_size;

    *count = size >= held ? buffer->header.hdr_count : 0;
    if (size >= held)
        return held;

    pfmc_iter_t fitting =
        pfmc_iter_drained(&buffer->header, buffer->memory + buffer->format->header_size, size);
    while (pfmc_iter_next(&fitting) != NULL)
        ++*count;
    return size - fitting.left;
}

int64_t buffer_check_drain(const struct buffer *buffer, size_t size)
{
    uint64_t count;

    if (buffer->format->is_pebs)
        return log_error(EINVAL, "a PEBS buffer cannot be drained: read its mapping, and restart");

    const size_t fitting = oldest_entries(buffer, size, &count);
    if (count == 0 && buffer->header.hdr_count > 0)
        return log_error(ENOSPC, "pfmc_drain: %zu bytes cannot hold the first entry; %lu hold any",
                         size, buffer->header.hdr_min_buf_space);
    return (int64_t)fitting;
}

void buffer_drain(struct buffer *buffer, size_t size)
{
    pfm_dfl_smpl_hdr_t *header = &buffer->header;
    char *entries = buffer->memory + buffer->format->header_size;
    uint64_t count;

    header->hdr_cur_offs -= oldest_entries(buffer, size, &count);
    header->hdr_count -= count;
    buffer_publish(buffer);
    memmove(entries, entries + size, header->hdr_cur_offs - buffer->format->header_size);
    header->hdr_resets++;
    buffer_publish(buffer);
}
