/* Knows which event each sample is of, and announces each event to perf once. */
#include "perf/perf.h"

/* perf takes an event's name from the stream, and needs its numbers only to tell its kind. */
static struct perf_event_attr attributes_of(const char *name, bool is_mem_format)
{
    static const char *const SOFTWARE[] = {
        [PERF_COUNT_SW_CPU_CLOCK] = "cpu-clock",
        [PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
        [PERF_COUNT_SW_PAGE_FAULTS] = "page-faults",
    };
    const char *modes = strrchr(name, ':');
    struct perf_event_attr attr = {
        .type = PERF_TYPE_RAW,
        .size = sizeof(attr),
        .sample_period = 1,
        .sample_type = is_mem_format ? PERF_DATA_MEM_SAMPLE_TYPE : PERF_DATA_SAMPLE_TYPE,
        .sample_id_all = 1,
        .exclude_user = modes != NULL && strcmp(modes, ":k") == 0,
        .exclude_kernel = modes != NULL && strcmp(modes, ":u") == 0,
        .exclude_hv = 1,
        .exclude_guest = 1,
        .mmap = 1,
        .mmap2 = 1,
        .mmap_data = is_mem_format,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
    };

    for (size_t i = 0; i < COUNT_OF(SOFTWARE); i++) {
        if (strncmp(name, SOFTWARE[i], strlen(SOFTWARE[i])) == 0) {
            attr.type = PERF_TYPE_SOFTWARE;
            attr.config = i;
        }
    }
    return attr;
}

static uint64_t announce(struct recording *recording, struct label *label, bool is_mem_format)
{
    if (label->ids[is_mem_format] != 0)
        return label->ids[is_mem_format];

    const uint64_t id = PERF_DATA_ID(recording->events + 1, label->set, label->pmd);
    const struct perf_attr_record event = {
        {PERF_DATA_ATTR, 0, 0}, attributes_of(label->name, is_mem_format), id};
    const struct perf_update_record name = {
        {PERF_DATA_EVENT_UPDATE, 0, 0}, PERF_DATA_UPDATE_NAME, id};

    if (!bytes_reserve(&recording->history, sizeof(event) + sizeof(name) + sizeof(label->name)))
        return 0;
    records_add(&recording->history, &event, sizeof(event), NULL, NULL);
    records_add(&recording->history, &name, sizeof(name), label->name, NULL);
    recording->events++;
    return label->ids[is_mem_format] = id;
}

/* Gives the open label of this name, and closes the PMD's label of another name. */
static struct label *relabel(struct recording *recording, const struct label *current)
{
    FOR_EACH_ROW (struct label, label, recording->labels) {
        if (label->set != current->set || label->pmd != current->pmd || label->until != UINT64_MAX)
            continue;
        if (strcmp(label->name, current->name) == 0)
            return label;
        label->until = MAX(recording->changed_at, recording->newest);
    }
    if (!bytes_add(&recording->labels, current, sizeof(*current)))
        return NULL;
    return (void *)(recording->labels.data + recording->labels.size - sizeof(*current));
}

/* A PMD's row names the event, and a PMC's row adds its modes: "OLD_NAME as EVENT:uk". */
static struct label label_of(const struct register_row *pmd, struct answer pmcs)
{
    struct label label = {.set = pmd->set, .pmd = pmd->number, .until = UINT64_MAX};
    char phrase[sizeof(pmd->event) + 8];
    const int length = (int)sizeof(pmd->event);
    const size_t size = (size_t)snprintf(phrase, sizeof(phrase), " as %.*s:", length, pmd->event);

    snprintf(label.name, sizeof(label.name), "%.*s", length, pmd->event);
    FOR_EACH_ROW (struct register_row, pmc, pmcs) {
        char text[sizeof(pmc->event) + 1];
        snprintf(text, sizeof(text), "%.*s", length, pmc->event);

        const char *found = pmc->set == pmd->set ? strstr(text, phrase) : NULL;
        if (found == NULL)
            continue;
        snprintf(label.name, sizeof(label.name), "%.*s:%.*s", length, pmd->event,
                 (int)MIN(strspn(found + size, "uk"), 2), found + size);
        if (pmc->number == pmd->number)
            break;
    }
    return label;
}

int events_learn(struct node *node, bool is_mem_format)
{
    struct recording *recording = node->drained.recording;
    struct answer pmds;
    struct answer pmcs = {0};
    int result = node_fetch(node, CALL_LIST_PMDS, &pmds);

    if (result == 0)
        result = node_fetch(node, CALL_LIST_PMCS, &pmcs);
    FOR_EACH_ROW (struct register_row, pmd, pmds) {
        if (result < 0 || pmd->event[0] == '\0')
            continue;

        const struct label current = label_of(pmd, pmcs);
        struct label *label = relabel(recording, &current);
        if (label == NULL || (pmd_overflows(pmd) && announce(recording, label, is_mem_format) == 0))
            result = no_memory();
    }
    free(pmds.data);
    free(pmcs.data);
    /* A watched program may change its events at any time. */
    recording->labels_are_current = result == 0 && node->program == 0;
    return result == -ENOENT ? 0 : result;
}

uint64_t events_id(struct recording *recording, const pfm_dfl_smpl_entry_t *entry,
                   bool is_mem_format)
{
    FOR_EACH_ROW (struct label, label, recording->labels)
        if (label->set == entry->set && label->pmd == entry->ovfl_pmd &&
            entry->tstamp <= label->until)
            return announce(recording, label, is_mem_format);

    struct label *label = relabel(
        recording, &(struct label){entry->set, entry->ovfl_pmd, UINT64_MAX, {0}, "unknown"});
    return label != NULL ? announce(recording, label, is_mem_format) : 0;
}
