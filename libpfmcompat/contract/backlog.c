/* Keeps, in order, the records that arrive while a context is masked and its target runs on. */
#include "contract/contract.h"

#include "support/slab.h"

#include <string.h>

/* About 36 MB. Past this bound a record loses its sample, and keeps its counts. */
#define MAX_SAMPLES   (1 << 18)
#define CHUNK_RECORDS 200
/* The slab may take up to twice as much. */
#define MAX_PAYLOAD_BYTES ((size_t)32 << 20)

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

static size_t size_of(const struct payload *payload)
{
    return offsetof(struct payload, words) + payload->count * sizeof(*payload->words);
}

static void release_payload(struct backlog *backlog, const struct payload *payload)
{
    backlog->payload_bytes -= size_of(payload);
    slab_give((void *)payload, size_of(payload));
}

/* Appends a record for the sample, with a copy of its payload. NULL if there is no room. */
static struct record *keep(struct backlog *backlog, const struct sample *sample)
{
    struct payload *copy = NULL;

    if (sample->payload != NULL) {
        const size_t size = size_of(sample->payload);
        if (backlog->payload_bytes > MAX_PAYLOAD_BYTES || (copy = slab_take(size)) == NULL)
            return NULL;
        memcpy(copy, sample->payload, size);
        backlog->payload_bytes += size;
    }

    struct record *kept = append(backlog);
    if (kept != NULL) {
        *kept = backlog->rest;
        kept->sample = *sample;
        kept->sample.payload = copy;
    } else if (copy != NULL) {
        release_payload(backlog, copy);
    }
    return kept;
}

void backlog_add(struct backlog *backlog, const struct record *record)
{
    backlog->was_added_to = true;
    add(&backlog->sum, record, 1);
    add(&backlog->rest, record, 1);

    struct record *kept = record->source != NO_SOURCE && backlog->samples < MAX_SAMPLES
                              ? keep(backlog, &record->sample)
                              : NULL;
    if (kept == NULL && record->source != NO_SOURCE)
        backlog->missing = MISSING_DROPPED;
    if (kept == NULL)
        return;
    kept->source = record->source;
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

static void hand_over_payload(struct backlog *backlog, struct sample *sample)
{
    static struct payload latest; /* the engine's lock guards it */

    memcpy(&latest, sample->payload, size_of(sample->payload));
    release_payload(backlog, sample->payload);
    sample->payload = &latest;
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
        if (record->sample.payload != NULL)
            hand_over_payload(backlog, &record->sample);
        if (backlog->taken == backlog->first->count)
            drop_first_chunk(backlog);
    }
    add(&backlog->sum, record, UINT64_MAX);
    return true;
}

bool backlog_is_empty(const struct backlog *backlog)
{
    if (!backlog->was_added_to)
        return true;

    uint64_t any = backlog->samples | backlog->sum.time;
    for (size_t source = 0; source < PMU_MAX_REGISTERS; source++)
        any |= backlog->sum.counts[source];
    return any == 0;
}

void backlog_clear(struct backlog *backlog)
{
    if (!backlog->was_added_to) {
        backlog->is_shown = false;
        backlog->missing = MISSING_LATE;
        return;
    }
    for (struct record record; backlog->payload_bytes > 0;)
        backlog_take(backlog, &record);
    while (backlog->first != NULL)
        drop_first_chunk(backlog);
    *backlog = (struct backlog){.is_open = backlog->is_open};
}
