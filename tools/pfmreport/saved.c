/* Reads files that hold one or more copies of a sampling buffer. */
#include "pfmreport.h"

#define HEADER_SIZE sizeof(pfm_dfl_smpl_hdr_t)

bool source_has_bytes(struct source *source, size_t size)
{
    if (size > source->size) {
        source->bytes = must_have(realloc(source->bytes, size));
        source->size += fread(source->bytes + source->size, 1, size - source->size, source->file);
    }
    if (ferror(source->file))
        fail(EXIT_FAILURE, "%s: %s", source->path, strerror(errno));
    return source->size >= size;
}

/* Copies the header at `offset`. Returns NULL if the header is sound, else what is wrong. */
static const char *read_header(struct source *source, size_t offset, pfm_dfl_smpl_hdr_t *header)
{
    if (!source_has_bytes(source, offset + HEADER_SIZE))
        return "it is shorter than the 128-byte header";
    memcpy(header, source->bytes + offset, HEADER_SIZE);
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
static void add_entries(struct source *source, struct profile *profile)
{
    const pfm_dfl_smpl_hdr_t *header = (const void *)source->bytes;
    pfmc_iter_t it = pfmc_iter_buffer(header);
    uint64_t count = 0;

    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL; count++) {
        if (count == 0 && memcmp(entry, &source->previous_first, sizeof(*entry)) != 0) {
            source->previous_first = *entry;
            source->previous_count = 0;
        }
        if (count >= source->previous_count)
            profile_add_entry(profile, source->path, entry,
                              header->hdr_entry_extra != 0 ? (const void *)entry : NULL);
    }
    if (it.left != 0 || count != header->hdr_count)
        fail(EXIT_FAILURE,
             "%s is damaged: a header promises %" PRIu64 " entries, and %" PRIu64
             " follow, with %zu bytes left over",
             source->path, header->hdr_count, count, it.left);
    source->previous_count = count;
}

/* A copy ends with its last entry, with the buffer, or with the buffer's last page. */
static void skip_to_next_copy(struct source *source, pfm_dfl_smpl_hdr_t *header)
{
    const size_t page = (size_t)getpagesize();
    const size_t ends[] = {header->hdr_cur_offs, header->hdr_buf_size,
                           roundup(header->hdr_buf_size, page)};

    for (size_t i = 0; i < sizeof(ends) / sizeof(ends[0]); i++) {
        if (read_header(source, ends[i], header) == NULL || source->size == ends[i]) {
            source->size -= ends[i];
            source->offset += ends[i];
            memmove(source->bytes, source->bytes + ends[i], source->size);
            return;
        }
    }
    fail(EXIT_FAILURE,
         "%s is truncated or damaged: what follows byte %" PRIu64
         " is neither the rest of the buffer nor another buffer",
         source->path, source->offset + ends[0]);
}

void saved_read(struct source *source, struct profile *profile)
{
    pfm_dfl_smpl_hdr_t header;
    const char *fault = read_header(source, 0, &header);
    uint64_t lost = 0;
    uint64_t fills = 0;

    if (fault != NULL)
        fail(EXIT_FAILURE, "%s is not a saved sampling buffer, nor perf.data: %s", source->path,
             fault);
    while (source->size > 0) {
        if (!source_has_bytes(source, header.hdr_cur_offs))
            fail(EXIT_FAILURE,
                 "%s is truncated: it has %" PRIu64 " bytes, and its entries end at byte %" PRIu64,
                 source->path, source->offset + source->size, source->offset + header.hdr_cur_offs);
        lost = MAX(lost, header.hdr_lost);
        fills = MAX(fills, header.hdr_features & PFMC_HDR_HAS_FILLS ? header.hdr_fills
                                                                    : header.hdr_overflows);
        add_entries(source, profile);
        skip_to_next_copy(source, &header);
    }
    profile->lost += lost;
    profile->fills += fills;
}
