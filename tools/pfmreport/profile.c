/* Counts samples by function and by address, for each counter apart, since their events differ. */
#include "pfmreport.h"

#include <search.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static uint64_t section_of(const struct row *row)
{
    return (uint64_t)row->set << 32 | (uint64_t)row->pmd << 16 | row->list;
}

static int compare_keys(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;

    if (section_of(a) != section_of(b))
        return COMPARE(section_of(a), section_of(b));
    return a->process != b->process ? COMPARE(a->process, b->process) : COMPARE(a->key, b->key);
}

static int compare_heat(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;

    if (section_of(a) == section_of(b) && a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    return compare_keys(a, b);
}

static void tally(struct profile *profile, const struct row *part)
{
    struct row **found = tfind(part, &profile->tree, compare_keys);

    if (found != NULL) {
        (*found)->samples += part->samples;
        (*found)->latency_sum += part->latency_sum;
        (*found)->latency_samples += part->latency_samples;
        return;
    }
    struct row *row = must_have(malloc(sizeof(*row)));
    *row = *part;
    must_have(tsearch(row, &profile->tree, compare_keys));
    profile->row_count++;
}

static bool is_kernel_address(uint64_t address)
{
    return address >> 63 != 0;
}

static void note_process(struct profile *profile, const pfm_dfl_smpl_entry_t *entry)
{
    const uint32_t wanted = (uint32_t)profile->wanted;

    if (profile->process == 0 && (wanted == 0 || entry->tgid == wanted || entry->pid == wanted))
        profile->process = entry->tgid;
    if (entry->tgid != profile->process)
        profile->has_other_processes = true;
}

static void tally_at(struct profile *profile, struct row row, enum list list, uint64_t key)
{
    row.list = list;
    row.key = key;
    if (list == LIST_LEVEL || is_kernel_address(key))
        row.process = 0;
    tally(profile, &row);
}

void profile_add(struct profile *profile, const pfm_dfl_smpl_entry_t *entry,
                 const pfmc_mem_entry_t *mem)
{
    const struct row row = {
        .set = entry->set,
        .pmd = entry->ovfl_pmd,
        .process = entry->tgid,
        .samples = 1,
        .latency_sum = mem != NULL ? mem->latency : 0,
        .latency_samples = mem != NULL && mem->latency != 0,
    };

    profile->samples++;
    note_process(profile, entry);
    tally_at(profile, row, LIST_ADDRESS, entry->ip);
    if (mem != NULL && mem->address != 0)
        tally_at(profile, row, LIST_DATA, mem->address);
    if (mem != NULL && mem->level != PFMC_MEM_LEVEL_UNKNOWN)
        tally_at(profile, row, LIST_LEVEL,
                 mem->level | ((mem->flags & PFMC_MEM_MISS) != 0 ? LEVEL_MISSED : 0));
}

static void append_row(const void *node, VISIT visit, void *data)
{
    struct row **end = data;
    if (visit == postorder || visit == leaf)
        *(*end)++ = **(struct row *const *)node;
}

/* Copies the tree to `rows`, in the order of the keys. */
static void flatten(struct profile *profile)
{
    free(profile->rows);
    profile->rows = must_have(calloc(profile->row_count + 1, sizeof(struct row)));

    struct row *end = profile->rows;
    twalk_r(profile->tree, append_row, &end);
}

static struct place find_place(const struct profile *profile, const struct row *row)
{
    if (is_kernel_address(row->key))
        return (struct place){.object = "[kernel]", .start = UINT64_MAX};
    if (row->process != profile->process)
        return (struct place){.object = "[another process]"};
    return symbols_find(row->key);
}

/* Rebuilds the tree with a place in each row, and with the rows for functions. */
static void add_places(struct profile *profile)
{
    const size_t count = profile->row_count;

    flatten(profile);
    tdestroy(profile->tree, free);
    profile->tree = NULL;
    profile->row_count = 0;

    for (size_t i = 0; i < count; i++) {
        struct row row = profile->rows[i];
        if (row.list != LIST_LEVEL)
            row.place = find_place(profile, &row);
        tally(profile, &row);
        if (row.list == LIST_ADDRESS)
            tally_at(profile, row, LIST_FUNCTION, row.place.start);
    }
}

void profile_finish(struct profile *profile, bool has_maps)
{
    if (has_maps)
        add_places(profile);
    flatten(profile);
    qsort(profile->rows, profile->row_count, sizeof(struct row), compare_heat);
}

bool profile_next_section(const struct profile *profile, struct section *section)
{
    const struct row *first =
        section->rows != NULL ? section->rows + section->count : profile->rows;
    const struct row *end = profile->rows + profile->row_count;

    *section = (struct section){.rows = first};
    for (const struct row *row = first; row < end && section_of(row) == section_of(first); row++) {
        section->count++;
        section->samples += row->samples;
    }
    return section->count > 0;
}
