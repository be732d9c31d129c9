/* Asks for perf_event's records of mappings, forks and execs, and keeps them for /pfm. */
#include "driver/state.h"

#include "support/log.h"

#include <string.h>
#include <sys/mman.h>

#define FIRST_ROOM ((size_t)64 << 10)
/* Past this, records are dropped until somebody has drained them. */
#define MOST_ROOM ((size_t)64 << 20)

/* PERF_RECORD_LOST, with the anchor's sample_id. */
struct lost_record {
    struct perf_event_header header;
    uint64_t id;
    uint64_t lost;
    uint64_t sample_id[2];
};

bool sideband_is_watched(const struct context *context)
{
    return has_flag(context, CONTEXT_FL_SIDEBAND | PFMC_FL_FOLLOW) ||
           (context->target.locality == LOCALITY_OTHER && context->target.tid >= 0);
}

void sideband_request(const struct context *context, struct perf_event_attr *attr)
{
    if (!sideband_is_watched(context))
        return;
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
    attr->build_id = has_flag(context, CONTEXT_FL_SIDEBAND);
    attr->mmap_data = attr->build_id && context->buffer.format == &mem_format;
    attr->sample_id_all = 1;
    attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
}

static bool make_room(struct sideband *sideband, size_t size)
{
    while (sideband->size + size > sideband->room) {
        const size_t room = sideband->room > 0 ? 2 * sideband->room : FIRST_ROOM;
        char *records = room <= MOST_ROOM ? sys_map_memory(room) : NULL;
        if (records == NULL)
            return false;
        if (sideband->size > 0)
            memcpy(records, sideband->records, sideband->size);
        if (sideband->room > 0)
            sys_unmap(sideband->records, sideband->room);
        sideband->records = records;
        sideband->room = room;
    }
    return true;
}

void sideband_keep(struct sideband *sideband, const struct ring *ring, size_t size)
{
    if (!make_room(sideband, size)) {
        sideband->lost++;
        return;
    }
    ring_copy_latest(ring, size, sideband->records + sideband->size);
    sideband->size += size;
}

void sideband_release(struct sideband *sideband)
{
    if (sideband->room > 0)
        sys_unmap(sideband->records, sideband->room);
    *sideband = (struct sideband){.lost = sideband->lost};
}

int64_t driver_drain_sideband(struct context *context, void *to, size_t size)
{
    struct sideband *sideband = &context->driver->sideband;
    struct perf_event_header header;
    size_t moved = 0;

    for (; sideband->drained + moved < sideband->size; moved += header.size) {
        memcpy(&header, sideband->records + sideband->drained + moved, sizeof(header));
        if (header.size > size - moved)
            break;
    }
    if (moved > 0)
        memcpy(to, sideband->records + sideband->drained, moved);
    sideband->drained += moved;
    if (sideband->drained < sideband->size)
        return moved > 0 ? (int64_t)moved
                         : log_error(ENOSPC, "a record does not fit in %zu bytes", size);

    const struct lost_record lost = {{PERF_RECORD_LOST, 0, sizeof(lost)}, .lost = sideband->lost};
    sideband->drained = sideband->size = 0;
    if (sideband->room > FIRST_ROOM)
        sideband_release(sideband);
    if (sideband->lost == 0 || sizeof(lost) > size - moved)
        return (int64_t)moved;
    sideband->lost = 0;
    memcpy((char *)to + moved, &lost, sizeof(lost));
    return (int64_t)(moved + sizeof(lost));
}
