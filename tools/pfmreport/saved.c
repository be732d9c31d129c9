/* Reads files that hold one or more copies of a sampling buffer. */
#include "pfmreport.h"

#include <sys/param.h>

#define HEADER_SIZE sizeof(pfm_dfl_smpl_hdr_t)

/* Reads on until `size` bytes are at hand. Returns false if the file ends first. */
static bool has_bytes(struct source *input, size_t size)
{
    if (size > input->size) {
        input->bytes = must_have(realloc(input->bytes, size));
        input->size += fread(input->bytes + input->size, 1, size - input->size, input->file);
    }
    if (ferror(input->file))
        fail(EXIT_FAILURE, "%s: %s", input->path, strerror(errno));
    return input->size >= size;
}

/* Copies the header at `offset`. Returns NULL if the header is sound, else what is wrong. */
static const char *read_header(struct source *input, size_t offset, pfm_dfl_smpl_hdr_t *header)
{
    if (!has_bytes(input, offset + HEADER_SIZE))
        return "it is shorter than the 128-byte header";
    memcpy(header, input->bytes + offset, HEADER_SIZE);
    if (header->hdr_version != PFM_DFL_SMPL_VERSION)
        return "it does not begin with a header of version 1.0";
    if (header->hdr_buf_size > MAX_BUFFER_SIZE || header->hdr_cur_offs < HEADER_SIZE ||
        header->hdr_cur_offs > header->hdr_buf_size ||
        header->hdr_min_buf_space > header->hdr_buf_size)
        return "the sizes in its header are impossible";
    if (header->hdr_entry_extra != 0 && header->hdr_entry_extra != MEM_ENTRY_EXTRA)
        return "its format is neither \"default\" nor \"mem\"";
    return NULL;
}

/* A copy with the previous copy's first entry was not emptied in between, and repeats entries. */
static void add_entries(struct source *input, struct profile *profile)
{
    const pfm_dfl_smpl_hdr_t *header = (const void *)input->bytes;
    pfmc_iter_t it = pfmc_iter_buffer(header);
    uint64_t count = 0;

    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL; count++) {
        if (count == 0 && memcmp(entry, &input->previous_first, sizeof(*entry)) != 0) {
            input->previous_first = *entry;
            input->previous_count = 0;
        }
        if (count >= input->previous_count)
            profile_add(profile, entry, header->hdr_entry_extra != 0 ? (const void *)entry : NULL);
    }
    if (it.left != 0 || count != header->hdr_count)
        fail(EXIT_FAILURE,
             "%s is damaged: a header promises %" PRIu64 " entries, and %" PRIu64
             " follow, with %zu bytes left over",
             input->path, header->hdr_count, count, it.left);
    input->previous_count = count;
}

/* A copy ends with its last entry, with the buffer, or with the buffer's last page. */
static void skip_to_next_copy(struct source *input, pfm_dfl_smpl_hdr_t *header)
{
    const size_t page = (size_t)getpagesize();
    const size_t ends[] = {header->hdr_cur_offs, header->hdr_buf_size,
                           roundup(header->hdr_buf_size, page)};

    for (size_t i = 0; i < sizeof(ends) / sizeof(ends[0]); i++) {
        if (read_header(input, ends[i], header) == NULL || input->size == ends[i]) {
            input->size -= ends[i];
            input->offset += ends[i];
            memmove(input->bytes, input->bytes + ends[i], input->size);
            return;
        }
    }
    fail(EXIT_FAILURE,
         "%s is truncated or damaged: what follows byte %" PRIu64
         " is neither the rest of the buffer nor another buffer",
         input->path, input->offset + ends[0]);
}

void saved_read(struct source *input, struct profile *profile)
{
    pfm_dfl_smpl_hdr_t header;
    const char *fault = read_header(input, 0, &header);
    uint64_t lost = 0;
    uint64_t fills = 0;

    if (fault != NULL)
        fail(EXIT_FAILURE, "%s is not a saved sampling buffer: %s", input->path, fault);
    while (input->size > 0) {
        if (!has_bytes(input, header.hdr_cur_offs))
            fail(EXIT_FAILURE,
                 "%s is truncated: it has %" PRIu64 " bytes, and its entries end at byte %" PRIu64,
                 input->path, input->offset + input->size, input->offset + header.hdr_cur_offs);
        lost = MAX(lost, header.hdr_lost);
        fills = MAX(fills, header.hdr_features & PFMC_HDR_HAS_FILLS ? header.hdr_fills
                                                                    : header.hdr_overflows);
        add_entries(input, profile);
        skip_to_next_copy(input, &header);
    }
    profile->lost += lost;
    profile->fills += fills;
}
