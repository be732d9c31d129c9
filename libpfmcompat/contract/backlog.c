/* Keeps, in order, the records that arrive while a context is masked and its target runs on. */
#include "contract/contract.h"

#include "support/slab.h"

/* About 36 MB. Past this bound a record loses its sample, and keeps its counts. */
#define MAX_SAMPLES   (1 << 18)
#define CHUNK_RECORDS 200

struct backlog_chunk {
    struct backlog_chunk *next;
    size_t count;
    struct record records[CHUNK_RECORDS];
};

_Static_assert(sizeof(struct backlog_chunk) <= SLAB_LARGEST, "the slab holds a chunk");

/* Adds `sign` times a record's counts and time to `sum`. */
static void add(struct record *sum, const struct record *record, uint64_t sign)
{
    for (size_t source = 0; source < PMU_MAX_REGISTERS; source++)
        sum->counts[source] += sign * record->counts[source];
    sum->time += sign * record->time;
}

static struct record *append(struct backlog *backlog)
{
    if (backlog->last == NULL || backlog->last->count == CHUNK_RECORDS) {
        struct backlog_chunk *chunk = slab_take(sizeof(*chunk));
        if (chunk == NULL)
            return NULL;
        *(backlog->last != NULL ? &backlog->last->next : &backlog->first) = chunk;
        backlog->last = chunk;
    }
    backlog->samples++;
    return &backlog->last->records[backlog->last->count++];
}

void backlog_add(struct backlog *backlog, const struct record *record)
{
    add(&backlog->sum, record, 1);
    add(&backlog->rest, record, 1);

    struct record *kept =
        record->source != NO_SOURCE && backlog->samples < MAX_SAMPLES ? append(backlog) : NULL;
    backlog->has_dropped |= kept == NULL && record->source != NO_SOURCE;
    if (kept == NULL)
        return;
    *kept = backlog->rest;
    kept->source = record->source;
    kept->sample = record->sample;
    backlog->rest = (struct record){0};
}

static void drop_first_chunk(struct backlog *backlog)
{
    struct backlog_chunk *chunk = backlog->first;

    backlog->first = chunk->next;
    backlog->taken = 0;
    if (backlog->last == chunk)
        backlog->last = NULL;
    slab_give(chunk, sizeof(*chunk));
}

bool backlog_take(struct backlog *backlog, struct record *record)
{
    if (backlog_is_empty(backlog))
        return false;
    if (backlog->samples == 0) {
        *record = backlog->rest;
        record->source = NO_SOURCE;
        backlog->rest = (struct record){0};
    } else {
        *record = backlog->first->records[backlog->taken++];
        backlog->samples--;
        if (backlog->taken == backlog->first->count)
            drop_first_chunk(backlog);
    }
    add(&backlog->sum, record, UINT64_MAX);
    return true;
}

bool backlog_is_empty(const struct backlog *backlog)
{
    uint64_t any = backlog->samples | backlog->sum.time;

    for (size_t source = 0; source < PMU_MAX_REGISTERS; source++)
        any |= backlog->sum.counts[source];
    return any == 0;
}

void backlog_clear(struct backlog *backlog)
{
    while (backlog->first != NULL)
        drop_first_chunk(backlog);
    *backlog = (struct backlog){.is_open = backlog->is_open};
}
