/* Writes samples and messages as lines of text. */
#include "files/files.h"
#include "proto/memory_levels.h"

#define MOST_VALUES 32

#define NAME_OF(value, names) ((value) < COUNT_OF(names) ? (names)[value] : (names)[0])

const char *line_heading(bool is_mem_format)
{
    if (is_mem_format)
        return "# pid tid cpu set pmd period time ip address latency operation level flags "
               "values...\n";
    return "# pid tid cpu set pmd period time ip values...\n";
}

static void add_access(struct text *text, const pfmc_mem_entry_t *access)
{
    static const char *const OPERATIONS[] = {"-", "load", "store", "prefetch", "execute"};
    static const char *const FLAGS[] = {"hit", "miss", "remote", "tlb-miss", "locked", "modified"};
    const uint32_t flags = access->flags & (BIT(COUNT_OF(FLAGS)) - 1);
    char separator = ' ';

    text_add(text, " 0x%lx %u %s %s", access->address, access->latency,
             NAME_OF(access->operation, OPERATIONS), memory_level_name(access->level, "-"));
    FOR_EACH_BIT (flag, flags) {
        text_add(text, "%c%s", separator, FLAGS[flag]);
        separator = ',';
    }
    if (flags == 0)
        text_add(text, " -");
}

bool line_of_next_entry(pfmc_iter_t *entries, char line[LINE_SIZE])
{
    pfmc_iter_t rest = *entries;
    const pfm_dfl_smpl_entry_t *entry = pfmc_iter_next(&rest);
    if (entry == NULL || entry->num_pmds > MOST_VALUES)
        return false;

    struct text text = text_in(line, LINE_SIZE);
    text_add(&text, "%u %u %u %u %u %lu %lu 0x%lx", entry->tgid, entry->pid, entry->cpu, entry->set,
             entry->ovfl_pmd, -entry->last_reset_val, entry->tstamp, entry->ip);
    if (rest.head_size == sizeof(pfmc_mem_entry_t))
        add_access(&text, (const pfmc_mem_entry_t *)entry);
    for (unsigned i = 0; i < entry->num_pmds; i++)
        text_add(&text, " %lu", pfmc_iter_pmds(&rest, entry)[i]);
    text_add(&text, "\n");
    *entries = rest;
    return true;
}

void line_of_message(const pfarg_msg_t *message, char line[LINE_SIZE])
{
    const pfarg_ovfl_msg_t *overflow = &message->pfm_ovfl_msg;
    struct text text = text_in(line, LINE_SIZE);
    char separator = '=';

    if (message->type == PFM_MSG_END) {
        text_add(&text, "end\n");
        return;
    }
    text_add(&text, "overflow pid=%u tid=%u cpu=%u set=%u ip=0x%lx pmds", overflow->msg_ovfl_pid,
             overflow->msg_ovfl_tid, overflow->msg_ovfl_cpu, overflow->msg_active_set,
             overflow->msg_ovfl_ip);
    FOR_EACH_BIT (pmd, (uint32_t)overflow->msg_ovfl_pmds[0]) {
        text_add(&text, "%c%u", separator, pmd);
        separator = ',';
    }
    text_add(&text, "\n");
}
