/* Fills and empties a sampling buffer, in memory that the engine provides. */
#include "contract/contract.h"

#include "support/log.h"

#include <errno.h>
#include <string.h>

#define HEADER_SIZE sizeof(pfm_dfl_smpl_hdr_t)

static uint64_t entry_size(const struct buffer *buffer, regmask pmds)
{
    return buffer->format->entry_size + bit_count(pmds) * sizeof(uint64_t);
}

static void publish(const struct buffer *buffer)
{
    buffer->format->write_header(buffer->memory, &buffer->header);
}

static int check_size(const struct buffer *buffer)
{
    const pfm_dfl_smpl_hdr_t *header = &buffer->header;
    const uint64_t size = header->hdr_buf_size;

    if (size < HEADER_SIZE + header->hdr_min_buf_space)
        return log_error(EINVAL, "a sampling buffer of %lu bytes is too small: the least is %lu",
                         size, HEADER_SIZE + header->hdr_min_buf_space);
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
    header->hdr_cur_offs = header->hdr_count > 0 ? header->hdr_cur_offs : HEADER_SIZE;
    header->hdr_buf_size = request->size;
    header->hdr_buf_flags = request->flags;
    header->hdr_version = PFM_DFL_SMPL_VERSION;
    header->hdr_features = PFMC_HDR_HAS_FILLS;
    header->hdr_entry_extra = next->format->entry_size - sizeof(pfm_dfl_smpl_entry_t);
    header->hdr_min_buf_space = entry_size(next, pmu_registers()->pmds);
    return check_size(next);
}

void buffer_carry_over(const struct buffer *buffer, struct buffer *next)
{
    if (next->header.hdr_count > 0)
        memcpy(next->memory + HEADER_SIZE, buffer->memory + HEADER_SIZE,
               next->header.hdr_cur_offs - HEADER_SIZE);
    publish(next);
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

    if (buffer_is_full_after(buffer, 0)) {
        header->hdr_lost++;
    } else {
        buffer->format->write_entry(buffer->memory + header->hdr_cur_offs, set, pmd, sample);
        if (bit_count(recorded) > header->hdr_smpl_pmds)
            header->hdr_smpl_pmds = bit_count(recorded);
        header->hdr_cur_offs += entry_size(buffer, recorded);
        header->hdr_count++;
    }

    const bool is_full = buffer_is_full_after(buffer, 0);
    header->hdr_fills += is_full;
    header->hdr_overflows += is_full;
    publish(buffer);
    return is_full;
}

void buffer_count_lost(struct buffer *buffer, uint64_t overflows)
{
    buffer->header.hdr_lost += overflows;
    publish(buffer);
}

void buffer_empty(struct buffer *buffer)
{
    buffer->header.hdr_count = 0;
    buffer->header.hdr_cur_offs = HEADER_SIZE;
    buffer->header.hdr_resets++;
    publish(buffer);
}

int64_t buffer_drain(struct buffer *buffer, void *to, size_t size)
{
    pfm_dfl_smpl_hdr_t *header = &buffer->header;
    char *entries = buffer->memory + HEADER_SIZE;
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
    publish(buffer);
    memmove(entries, entries + moved, held - moved);
    header->hdr_resets++;
    publish(buffer);
    return (int64_t)moved;
}
