#include "saved.h"

#include "common/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_BUFFER_SIZE (UINT64_C(1) << 30)
#define HEADER_SIZE     sizeof(pfm_dfl_smpl_hdr_t)
#define MEM_EXTRA       (sizeof(pfmc_mem_entry_t) - sizeof(pfm_dfl_smpl_entry_t))

struct reader {
    const char *path;
    FILE *file;
    /* The bytes at `offset`, which may be a header; fewer than a header's worth at the end. */
    pfm_dfl_smpl_hdr_t ahead;
    size_t ahead_size;
    uint64_t offset;
    /* Of the previous copy, to tell when the buffer was not emptied in between. */
    pfm_dfl_smpl_entry_t previous_first;
    uint64_t previous_count;
};

static size_t read_some(const struct reader *reader, void *bytes, size_t size)
{
    const size_t got = fread(bytes, 1, size, reader->file);
    if (ferror(reader->file))
        fail(EXIT_FAILURE, "%s: %s", reader->path, strerror(errno));
    return got;
}

static void look_ahead(struct reader *reader)
{
    reader->ahead_size += read_some(reader, (char *)&reader->ahead + reader->ahead_size,
                                    HEADER_SIZE - reader->ahead_size);
}

/* Moves on by `size` bytes, copying them to `bytes` unless it is NULL. False if the file ends. */
static bool advance(struct reader *reader, char *bytes, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        const size_t step = size - done < reader->ahead_size ? size - done : reader->ahead_size;
        if (step == 0)
            return false;
        if (bytes != NULL)
            memcpy(bytes + done, &reader->ahead, step);
        reader->ahead_size -= step;
        memmove(&reader->ahead, (char *)&reader->ahead + step, reader->ahead_size);
        reader->offset += step;
        done += step;
        look_ahead(reader);
    }
    return true;
}

/* NULL if a header lies ahead, else what is wrong. */
static const char *header_fault(const struct reader *reader)
{
    const pfm_dfl_smpl_hdr_t *header = &reader->ahead;

    if (reader->ahead_size < HEADER_SIZE)
        return "it is shorter than the 128-byte header";
    if (header->hdr_version != PFM_DFL_SMPL_VERSION)
        return "it does not begin with a header of version 1.0";
    if (header->hdr_buf_size > MAX_BUFFER_SIZE || header->hdr_cur_offs < HEADER_SIZE ||
        header->hdr_cur_offs > header->hdr_buf_size ||
        header->hdr_min_buf_space > header->hdr_buf_size)
        return "the sizes in its header are impossible";
    if (header->hdr_entry_extra != 0 && header->hdr_entry_extra != MEM_EXTRA)
        return "its format is neither \"default\" nor \"mem\"";
    return NULL;
}

static void visit_entries(struct reader *reader, const pfm_dfl_smpl_hdr_t *header,
                          saved_visitor *visit, void *data)
{
    pfmc_iter_t it = pfmc_iter_buffer(header);
    uint64_t seen_before = 0;
    uint64_t count = 0;

    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL; count++) {
        if (count == 0) {
            if (memcmp(entry, &reader->previous_first, sizeof(*entry)) == 0)
                seen_before = reader->previous_count;
            reader->previous_first = *entry;
        }
        if (count >= seen_before)
            visit(entry, header->hdr_entry_extra != 0 ? (const void *)entry : NULL, data);
    }
    if (it.left != 0 || count != header->hdr_count)
        fail(EXIT_FAILURE,
             "%s is damaged: a header promises %" PRIu64 " entries, and %" PRIu64
             " follow, with %zu bytes left over",
             reader->path, header->hdr_count, count, it.left);
    reader->previous_count = count;
}

/* A copy ends with its last entry, with the buffer, or with the buffer's last page. */
static void skip_unused_space(struct reader *reader, uint64_t start, uint64_t buffer_size)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t last_entry_end = reader->offset;
    const uint64_t ends[] = {
        last_entry_end,
        start + buffer_size,
        start + (buffer_size + page - 1) / page * page,
    };

    for (size_t i = 0; i < sizeof(ends) / sizeof(ends[0]); i++) {
        if (!advance(reader, NULL, ends[i] - reader->offset))
            break;
        if (reader->ahead_size == 0 || header_fault(reader) == NULL)
            return;
    }
    fail(EXIT_FAILURE,
         "%s is truncated or damaged: what follows byte %" PRIu64
         " is neither the rest of the buffer nor another buffer",
         reader->path, last_entry_end);
}

static void read_copy(struct reader *reader, saved_visitor *visit, void *data)
{
    const uint64_t start = reader->offset;
    const uint64_t size = reader->ahead.hdr_cur_offs;
    const uint64_t buffer_size = reader->ahead.hdr_buf_size;
    void *copy = must_have(calloc(1, size));

    if (!advance(reader, copy, size))
        fail(EXIT_FAILURE,
             "%s is truncated: it has %" PRIu64 " bytes, and its entries end at byte %" PRIu64,
             reader->path, reader->offset, start + size);
    visit_entries(reader, copy, visit, data);
    free(copy);
    skip_unused_space(reader, start, buffer_size);
}

uint64_t saved_read(const char *path, saved_visitor *visit, void *data)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct reader reader = {
        .path = is_stdin ? "standard input" : path,
        .file = is_stdin ? stdin : fopen(path, "rbe"),
    };
    uint64_t lost = 0;

    if (reader.file == NULL)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    look_ahead(&reader);
    if (header_fault(&reader) != NULL)
        fail(EXIT_FAILURE, "%s is not a saved sampling buffer: %s", reader.path,
             header_fault(&reader));

    while (reader.ahead_size > 0) {
        if (reader.ahead.hdr_lost > lost)
            lost = reader.ahead.hdr_lost;
        read_copy(&reader, visit, data);
    }
    if (!is_stdin)
        fclose(reader.file);
    return lost;
}
