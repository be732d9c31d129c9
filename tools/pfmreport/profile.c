/* Counts samples by function, process and address, for each event apart. */
#include "pfmreport.h"

#include <stdarg.h>

static int compare_counters(const void *left, const void *right)
{
    const struct counter *a = left;
    const struct counter *b = right;

    if (a->set != b->set || a->pmd != b->pmd)
        return a->set != b->set ? COMPARE(a->set, b->set) : COMPARE(a->pmd, b->pmd);
    return a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(a->file, b->file);
}

struct counter *profile_counter(struct profile *profile, struct counter key)
{
    struct counter **found = must_have(tsearch(&key, &profile->counters, compare_counters));

    if (*found == &key) {
        key.number = profile->counter_count++;
        *found = memcpy(must_have(malloc(sizeof(key))), &key, sizeof(key));
    }
    return *found;
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : a == NULL || b == NULL ? COMPARE(a != NULL, b != NULL) : strcmp(a, b);
}

static int compare_sections(const struct row *a, const struct row *b)
{
    const struct counter *first = a->counter;
    const struct counter *second = b->counter;

    if (first == second)
        return COMPARE(a->list, b->list);
    if (first->set != second->set || first->pmd != second->pmd)
        return compare_counters(first, second);
    return COMPARE(first->number, second->number);
}

/* A function's row sums all processes. An address may have held several things in turn. */
static int compare_keys(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = compare_sections(a, b);

    if (order == 0 && a->list != LIST_FUNCTION)
        order = COMPARE(a->pid, b->pid);
    if (order == 0)
        order = COMPARE(a->key, b->key);
    if (order == 0)
        order = compare_texts(a->place.object, b->place.object);
    if (order == 0)
        order = compare_texts(a->place.symbol, b->place.symbol);
    return order != 0 ? order : compare_texts(a->command, b->command);
}

static int compare_heat(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;

    if (compare_sections(a, b) == 0 && a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    return compare_keys(a, b);
}

static void tally(struct profile *profile, const struct row *part)
{
    struct row **found = must_have(tsearch(part, &profile->tree, compare_keys));
    struct row *row = *found;

    if (row != part) {
        row->pid = row->pid == part->pid ? row->pid : 0;
        row->samples += part->samples;
        row->latency_sum += part->latency_sum;
        row->latency_samples += part->latency_samples;
        return;
    }
    if (powerof2(profile->row_count))
        profile->rows = must_have(
            reallocarray((void *)profile->rows, 2 * profile->row_count + 1, sizeof(struct row *)));
    *found = profile->rows[profile->row_count++] =
        memcpy(must_have(malloc(sizeof(*part))), part, sizeof(*part));
    part->counter->processes += part->list == LIST_PROCESS;
}

static bool is_kernel_address(uint64_t address)
{
    return address >> 63 != 0;
}

static struct place find_place(const struct process *process, bool is_this_boot,
                               const struct row *row)
{
    if (is_kernel_address(row->key))
        return row->list == LIST_DATA ? (struct place){.object = "[kernel]"}
                                      : kernel_find(row->key, is_this_boot);
    if (process == NULL)
        return (struct place){.object = "[another process]"};
    return process_find(process, row->key, row->list == LIST_DATA);
}

static void tally_address(struct profile *profile, const struct sample *sample, struct row row,
                          enum list list, uint64_t address)
{
    row.list = list;
    row.key = address;
    row.pid = is_kernel_address(address) ? 0 : sample->pid;
    if (sample->process != NULL)
        row.place = find_place(sample->process, sample->is_this_boot, &row);
    tally(profile, &row);
}

void profile_add(struct profile *profile, const struct sample *sample)
{
    const pfmc_mem_entry_t *access = sample->access;
    struct row row = {
        .counter = sample->counter,
        .samples = 1,
        .latency_sum = access != NULL ? access->latency : 0,
        .latency_samples = access != NULL && access->latency != 0,
    };

    profile->samples++;
    tally_address(profile, sample, row, LIST_ADDRESS, sample->ip);
    if (access != NULL && access->address != 0)
        tally_address(profile, sample, row, LIST_DATA, access->address);
    if (access != NULL && access->level != PFMC_MEM_LEVEL_UNKNOWN) {
        row.list = LIST_LEVEL;
        row.key = access->level | ((access->flags & PFMC_MEM_MISS) != 0 ? LEVEL_MISSED : 0);
        tally(profile, &row);
    }
    row.list = LIST_PROCESS;
    row.key = 0;
    row.pid = sample->pid;
    row.command = sample->process != NULL ? sample->process->command : NULL;
    tally(profile, &row);
}

static bool applies_to(const struct maps *maps, const char *file)
{
    return maps->source == NULL || maps->source == file;
}

/* One process's maps would give another process's addresses wrong names. */
static void match_maps(struct profile *profile, const char *file, const pfm_dfl_smpl_entry_t *entry)
{
    for (size_t i = 0; i < profile->maps_count; i++) {
        struct maps *maps = &profile->maps[i];
        const uint32_t wanted = (uint32_t)maps->wanted;

        if (!applies_to(maps, file))
            continue;
        if (maps->process.pid == 0 &&
            (wanted == 0 || entry->tgid == wanted || entry->pid == wanted))
            maps->process.pid = entry->tgid;
        if (wanted == 0 && maps->process.pid != entry->tgid)
            fail(EXIT_FAILURE,
                 "the samples are from several processes; say with --pid whose maps %s holds",
                 maps->path);
    }
}

void profile_add_entry(struct profile *profile, const char *file, const pfm_dfl_smpl_entry_t *entry,
                       const pfmc_mem_entry_t *access)
{
    const struct counter key = {.set = entry->set, .pmd = entry->ovfl_pmd, .file = file};

    profile->has_unnamed_events = true;
    match_maps(profile, file, entry);
    profile_add(profile, &(struct sample){.counter = profile_counter(profile, key),
                                          .pid = entry->tgid,
                                          .ip = entry->ip,
                                          .access = access});
}

/* A saved buffer's rows are named last, since a thread id may find its process only late. */
static struct place find_in_maps(const struct profile *profile, const struct row *row)
{
    const struct process *process = NULL;
    bool is_this_boot = false;

    for (size_t i = 0; i < profile->maps_count; i++) {
        const struct maps *maps = &profile->maps[i];
        if (!applies_to(maps, row->counter->file))
            continue;

        is_this_boot |= maps->path == NULL;
        if (maps->process.pid == row->pid && (process == NULL || maps->source != NULL))
            process = &maps->process;
    }
    return find_place(process, is_this_boot, row);
}

static __attribute__((format(printf, 2, 3))) void note(struct profile *profile, const char *format,
                                                       ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    profile->notes[profile->note_count++] = intern(text);
}

/* `unmapped` counts the samples outside all mappings, in streams and in saved buffers. */
static void write_notes(struct profile *profile, const uint64_t unmapped[2])
{
    const char *clock = profile->user_clock;

    if (profile->fills > 0)
        note(profile,
             "The buffer was full %" PRIu64
             " time(s), and nothing is sampled while it is full, so a part of the run may be "
             "missing. Use a larger buffer or a longer period, or read perf.data during the run.",
             profile->fills);
    if (profile->lost > 0 && clock != NULL)
        note(profile,
             "%s takes no sample while the program is in the kernel. Those samples count as lost, "
             "and the shares are of the time in user mode. To sample the kernel too, use the event "
             "%sk.",
             clock, clock);
    else if (profile->lost > 0 && profile->has_unnamed_events)
        note(profile, "If the event is a clock in user mode, the lost samples fell while the "
                      "program was in the kernel: to sample the kernel too, use task-clock:uk. "
                      "Otherwise they came too fast: use a longer period.");
    else if (profile->lost > 0)
        note(profile,
             "The lost samples came faster than they could be collected. Use a longer period.");
    if (profile->has_lost_mappings)
        note(profile, "The kernel lost records of mappings, so later samples in older mappings "
                      "have no names.");
    else if (unmapped[0] > 0)
        note(profile,
             "%" PRIu64 " samples lie in no known mapping. Give the context its buffer before the "
             "load, or read perf.data while the process runs.",
             unmapped[0]);
    if (unmapped[1] > 0)
        note(profile,
             "%" PRIu64 " samples lie outside the code in the maps, so the process ran an exec or "
             "changed its libraries, and other names may be of the wrong moment too. "
             "pfmfs's perf.data records such changes.",
             unmapped[1]);
}

void profile_finish(struct profile *profile)
{
    uint64_t unmapped[2] = {0};
    size_t kept = 0;

    for (size_t i = 0, count = profile->row_count; i < count; i++) {
        struct row *row = profile->rows[i];
        if (row->counter->file != NULL && profile->maps_count > 0 &&
            (row->list == LIST_ADDRESS || row->list == LIST_DATA))
            row->place = find_in_maps(profile, row);
        if (row->list != LIST_ADDRESS || row->place.object == NULL)
            continue;
        if (strcmp(row->place.object, "[not mapped]") == 0)
            unmapped[row->counter->file != NULL] += row->samples;

        struct row function = *row;
        function.list = LIST_FUNCTION;
        function.key = row->place.identity;
        tally(profile, &function);
    }
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        profile->has_several_processes |= row->counter->processes > 1;
        if (row->list != LIST_PROCESS || row->counter->processes > 1)
            profile->rows[kept++] = row;
    }
    profile->row_count = kept;
    if (kept > 0)
        qsort((void *)profile->rows, kept, sizeof(struct row *), compare_heat);
    write_notes(profile, unmapped);
}

bool profile_next_section(const struct profile *profile, struct section *section)
{
    const size_t first =
        section->rows != NULL ? (size_t)(section->rows - profile->rows) + section->count : 0;
    if (first == profile->row_count)
        return false;

    *section = (struct section){.rows = profile->rows + first};
    for (size_t i = first;
         i < profile->row_count && compare_sections(profile->rows[i], profile->rows[first]) == 0;
         i++) {
        section->count++;
        section->samples += profile->rows[i]->samples;
    }
    return true;
}
