/*
 * The `perf.data` file. A node's recording turns entries and the engine's sideband (perf's word for
 * the records of mappings, forks and execs) into perf's records. The `drained` lock guards it.
 */
#pragma once

#include "files/stream.h"
#include "proto/perf_data.h"

struct bytes {
    char *data;
    size_t size;
    size_t room;
};

/* The body may overwrite `record`. */
#define FOR_EACH_RECORD(record, bytes)                                                             \
    for (const struct perf_event_header *(record) = (const void *)(bytes)->data,                   \
                                        *following = NULL;                                         \
         (uintptr_t)(record) < (uintptr_t)(bytes)->data + (bytes)->size &&                         \
         (following = (const void *)((const char *)(record) + (record)->size), true);              \
         (record) = following)

/* The event that a PMD counted, up to a time. */
struct label {
    uint16_t set, pmd;
    uint64_t until;  /* UINT64_MAX while the PMD still counts the event */
    uint64_t ids[2]; /* for the default and the mem format; 0 until the event is announced */
    char name[144];
};

struct recording {
    struct bytes held;    /* records that an earlier record may still precede */
    struct bytes ready;   /* records in time order */
    size_t given;         /* the bytes of `ready` that a reader has had */
    struct bytes history; /* the events and the given sideband, which every reader needs */
    size_t pruned_size;   /* of the history, when it was last pruned */
    unsigned readers;
    uint64_t newest; /* the latest time in any record so far */

    struct bytes labels;
    uint32_t events; /* announced so far */
    bool labels_are_current;
    uint64_t changed_at; /* the time of the last sample before the latest change of events */

    bool has_sideband; /* without it, the mappings are read from /proc with each batch */
    void *processes;   /* then a tree of each process's mappings as last read */
    bool has_kernel;
};

/* file.c */
extern const struct file_kind PERF_DATA_KIND;

/* recording.c. Gives the node's recording, which is made at the first call, or NULL. */
struct recording *recording_of(struct node *node);

/*
 * Takes what the engine has, and moves records to `ready`. Returns RECORDING_HAS_MORE if another
 * call may find more at once, and otherwise as drained_refill does.
 */
#define RECORDING_HAS_MORE 1
int recording_gather(struct node *node);

/* These take the lock themselves. A command that may change an event runs between the first two. */
int recording_begin_change(struct node *node, const struct context_status *status);
void recording_end_change(struct node *node);

/* A load runs between these two. */
void recording_prepare_load(struct node *node);
void recording_note_load(struct node *node);

/* Drops the samples that no reader has had, and the gaps up to `status`. */
void recording_discard(struct node *node, const struct context_status *status);

/* records.c. The functions that return bool give false if there is no memory. */
bool bytes_reserve(struct bytes *bytes, size_t more);
bool bytes_add(struct bytes *bytes, const void *data, size_t size);

/* Adds the first `size` bytes of a record, then the name and the sample id unless they are NULL. */
bool records_add(struct bytes *records, const void *record, size_t size, const char *name,
                 const struct perf_sample_id *id);
bool records_add_sample(struct bytes *records, uint64_t id, const pfm_dfl_smpl_entry_t *entry,
                        bool is_mem_format);

/* Moves the held records up to `time` to `ready`, in time order. */
bool records_release(struct recording *recording, uint64_t time);

/* Drops from the history what concerns only processes that have exited. */
void records_prune(struct bytes *history);

/* events.c. Asks the engine which event each PMD counts, and announces the sampled events. */
int events_learn(struct node *node, bool is_mem_format);

/* Gives the id of an entry's event, or 0 if there is no memory. */
uint64_t events_id(struct recording *recording, const pfm_dfl_smpl_entry_t *entry,
                   bool is_mem_format);

/* mappings.c. The samples from `first` to `last` were taken since the previous look at `pid`. */
struct batch {
    uint64_t first, last;
    bool has_data; /* the samples hold data addresses, so every mapping matters */
};

/* Adds records for the threads and mappings that `pid` has now, and had not at the previous look.
 */
bool mappings_look(struct recording *recording, pid_t pid, const struct batch *batch);
bool mappings_add_kernel(struct recording *recording);
void mappings_forget(struct recording *recording);
