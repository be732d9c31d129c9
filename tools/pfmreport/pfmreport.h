/* What pfmreport's files share. Input that is not sound ends the program with an error. */
#pragma once

#include "common/message.h"
#include "proto/call.h"
#include "support/mappings.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A file of samples. */
struct source {
    const char *path;
    FILE *file;
    char *bytes; /* read from `offset` on, and not yet used up */
    size_t size;
    uint64_t offset;
    pfm_dfl_smpl_entry_t previous_first; /* of the previous copy of the buffer */
    uint64_t previous_count;
};

/* What is known of when and where a mapping was seen. */
struct evidence {
    struct timespec seen_by; /* a file that changed later is another file; 0 for a live process */
    bool is_this_boot;
};

struct mapping {
    uint64_t start, end, offset;
    bool is_code;
    struct object *object;
};

struct process {
    uint32_t pid;
    const char *command;
    struct mapping *mappings; /* in rising order */
    size_t count;
};

/* What lies at an address. */
struct place {
    const char *object; /* a path, or a word in brackets */
    const char *symbol; /* NULL unless the address lies inside a symbol */
    uint64_t offset;    /* in the symbol */
    uint64_t identity;  /* tells apart an object's symbols of the same name */
};

/* The maps that name the samples of one process in saved buffers. */
struct maps {
    const char *path;       /* NULL for a live process */
    const char *source;     /* the only file of samples that they apply to, or NULL */
    pid_t wanted;           /* a process or a thread; 0 for the only process with samples */
    struct process process; /* its pid is 0 until a sample has matched */
};

/* The samples of one event. A saved buffer does not name its events, so its file stands for them.
 */
struct counter {
    uint16_t set, pmd;
    const char *event; /* or NULL */
    const char *file;  /* NULL with an event */
    unsigned number;
    unsigned processes;
};

enum list {
    LIST_FUNCTION,
    LIST_PROCESS,
    LIST_ADDRESS,
    /* The last two lists are for the "mem" format. */
    LIST_DATA,
    LIST_LEVEL,
};

/* In the key of a level, this bit says that the access missed there. */
#define LEVEL_MISSED 0x100U

struct row {
    struct counter *counter;
    enum list list;
    uint32_t pid; /* 0 for the kernel's addresses, for levels, and for several processes */
    uint64_t key; /* an address, a symbol's identity, or a PFMC_MEM_LEVEL_ value */
    const char *command;
    struct place place;

    uint64_t samples;
    uint64_t latency_sum;
    uint64_t latency_samples;
};

/* The rows of one list of one counter, hottest first. */
struct section {
    struct row *const *rows;
    size_t count;
    uint64_t samples;
};

struct profile {
    uint64_t samples;
    uint64_t lost;
    uint64_t fills;
    const char *notes[8]; /* what a reader must know before trusting the shares */
    size_t note_count;

    struct maps *maps;
    size_t maps_count;
    size_t file_count;
    const char *user_clock; /* a sampled clock that takes no sample in the kernel */
    bool has_unnamed_events;
    bool has_lost_mappings;
    bool has_several_processes;

    void *counters;
    unsigned counter_count;
    void *tree;
    struct row **rows;
    size_t row_count;
};

struct sample {
    struct counter *counter;
    uint32_t pid;
    uint64_t ip;
    const pfmc_mem_entry_t *access; /* NULL without the "mem" format */
    const struct process *process;  /* as it was at the time; NULL in a saved buffer */
    bool is_this_boot;
};

/* objects.c. Gives a lasting copy of the text, the same copy each time. */
const char *intern(const char *text);

struct object *object_of(const char *name, const struct perf_mmap2_record *mapped,
                         const struct evidence *evidence);

/* Names an address by the file of a mapping of code. The address may lie in that file's data. */
struct place object_find(const struct mapping *code, uint32_t pid, uint64_t address);

/* Gives a place with the object's name and no symbol. */
struct place object_place(const struct object *object);

struct place kernel_find(uint64_t address, bool is_this_boot);

/* process.c. A new mapping replaces whatever it overlaps. */
void process_map(struct process *process, const struct perf_mmap2_record *mapped, const char *name,
                 const struct evidence *evidence);

/* Reads a live process's /proc/PID/maps, or a saved copy. */
void process_read_maps(struct maps *maps);

struct place process_find(const struct process *process, uint64_t address, bool is_data);

/* saved.c. Reads on until `size` bytes are at hand. Returns false if the file ends first. */
bool source_has_bytes(struct source *source, size_t size);

/* Adds each sample of a file of saved buffers to the profile, once. */
void saved_read(struct source *source, struct profile *profile);

/* stream.c. Returns false, having added nothing, if the file is not in one of perf's formats. */
bool stream_read(struct source *source, struct profile *profile);

/* profile.c */
struct counter *profile_counter(struct profile *profile, struct counter key);
void profile_add(struct profile *profile, const struct sample *sample);

/* `access` is the same entry if that has the "mem" format, else NULL. */
void profile_add_entry(struct profile *profile, const char *file, const pfm_dfl_smpl_entry_t *entry,
                       const pfmc_mem_entry_t *access);

/* Names and sorts the rows, and writes the notes. */
void profile_finish(struct profile *profile);

/* Steps to the next section, starting from a zeroed section. Returns false at the end. */
bool profile_next_section(const struct profile *profile, struct section *section);

/* print.c. Each prints the first `top` rows of every section on standard output. */
typedef void report_printer(const struct profile *profile, size_t top);
report_printer print_table, print_csv, print_json;
