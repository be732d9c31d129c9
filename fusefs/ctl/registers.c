/* Runs the commands that write registers: event, pmc, pmd and period. */
#include "ctl/ctl.h"

static uint16_t chosen_set(struct command *command)
{
    const char *set = words_option(&command->words, "set");

    return set != NULL ? (uint16_t)words_count(&command->words, set, UINT16_MAX)
                       : command->node->selected_set;
}

static uint16_t register_number(struct words *words)
{
    return (uint16_t)words_count(words, words_next(words, "the register's number"), UINT16_MAX);
}

/* Completes `row`, which names a register, if the engine lists that register. */
static int find_row(struct node *node, enum call_op op, struct register_row *row)
{
    struct answer answer;
    const int result = node_fetch(node, op, &answer);

    FOR_EACH_ROW (struct register_row, listed, answer)
        if (listed->set == row->set && listed->number == row->number)
            *row = *listed;
    free(answer.data);
    return result;
}

/* Gives the write that begins a PMD's period again. An attribute left out would be cleared. */
static int pmd_as_it_is(struct node *node, uint16_t set, uint16_t number, pfarg_pmd_t *pmd)
{
    struct register_row row = {.set = set, .number = number};
    const int result = find_row(node, CALL_LIST_PMDS, &row);

    *pmd = (pfarg_pmd_t){.reg_num = number,
                         .reg_set = set,
                         .reg_flags = row.flags,
                         .reg_value = row.last_reset,
                         .reg_long_reset = row.long_reset,
                         .reg_short_reset = row.short_reset,
                         .reg_ovfl_switch_cnt = row.switch_count,
                         .reg_reset_pmds = {row.reset_pmds},
                         .reg_smpl_pmds = {row.smpl_pmds},
                         .reg_random_mask = row.random_mask};
    return result;
}

pfarg_pmc_t pmc_of_row(const struct register_row *row)
{
    return (pfarg_pmc_t){.reg_num = row->number,
                         .reg_set = row->set,
                         .reg_flags = row->flags,
                         .reg_value = row->value};
}

int encode_event(struct node *node, uint16_t set, uint16_t pmd, const char *name, pfarg_pmc_t *pmc)
{
    struct event_request request = {.set = set, .pmd = pmd};

    memcpy(request.name, name, strnlen(name, MAX_EVENT_NAME));

    const int result = node_send(node, CALL_ENCODE_EVENT, &request, sizeof(request));
    *pmc = (pfarg_pmc_t){
        .reg_num = (uint16_t)request.pmc, .reg_set = set, .reg_value = request.pmc_value};
    return result;
}

int count_event(struct node *node, uint16_t set, uint16_t pmd_number, const char *name)
{
    pfarg_pmc_t pmc;
    pfarg_pmd_t pmd;
    int result = encode_event(node, set, pmd_number, name, &pmc);
    struct register_row before = {.set = set, .number = pmc.reg_num};

    if (result == 0)
        result = find_row(node, CALL_LIST_PMCS, &before);
    if (result == 0)
        result = pmd_as_it_is(node, set, pmd_number, &pmd);
    if (result == 0)
        result = node_send(node, CALL_WRITE_PMCS, &pmc, sizeof(pmc));
    if (result < 0)
        return result;

    /* The PMD is written too, or the old event's count would stand under the new event's name. */
    result = node_send(node, CALL_WRITE_PMDS, &pmd, sizeof(pmd));
    if (result < 0) {
        pmc = pmc_of_row(&before);
        node_send(node, CALL_WRITE_PMCS, &pmc, sizeof(pmc));
    }
    return result;
}

int command_event(struct command *command)
{
    struct words *words = &command->words;
    const uint16_t set = chosen_set(command);
    const uint16_t pmd = register_number(words);
    const char *name = words_next(words, "the event's name");

    return words_end(words) < 0 ? words->error : count_event(command->node, set, pmd, name);
}

int command_pmc(struct command *command)
{
    struct words *words = &command->words;
    pfarg_pmc_t pmc = {.reg_set = chosen_set(command)};

    if (words_flag(words, "no-emul64"))
        pmc.reg_flags = PFM_REGFL_NO_EMUL64;
    pmc.reg_num = register_number(words);
    pmc.reg_value = words_value(words, words_next(words, "the value"));
    if (words_end(words) < 0)
        return words->error;
    return node_send(command->node, CALL_WRITE_PMCS, &pmc, sizeof(pmc));
}

static uint64_t value_or(struct words *words, const char *names, uint64_t otherwise)
{
    const char *value = words_option(words, names);

    return value != NULL ? words_value(words, value) : otherwise;
}

int command_pmd(struct command *command)
{
    struct words *words = &command->words;
    const uint64_t reset = value_or(words, "reset", 0);
    pfarg_pmd_t pmd = {.reg_set = chosen_set(command)};

    pmd.reg_long_reset = value_or(words, "long|long-reset", reset);
    pmd.reg_short_reset = value_or(words, "short|short-reset", reset);
    pmd.reg_random_mask = value_or(words, "random|random-mask", 0);
    pmd.reg_smpl_eventid = value_or(words, "eventid", 0);
    pmd.reg_ovfl_switch_cnt = words_count(words, words_option(words, "switch"), UINT64_MAX);
    words_registers(words, words_option(words, "smpl-pmds"), pmd.reg_smpl_pmds);
    words_registers(words, words_option(words, "reset-pmds"), pmd.reg_reset_pmds);
    if (words_flag(words, "notify"))
        pmd.reg_flags |= PFM_REGFL_OVFL_NOTIFY;
    if (pmd.reg_random_mask != 0)
        pmd.reg_flags |= PFM_REGFL_RANDOM;
    pmd.reg_num = register_number(words);
    pmd.reg_value = words_value(words, words_next(words, "the value"));
    if (words_end(words) < 0)
        return words->error;
    return node_send(command->node, CALL_WRITE_PMDS, &pmd, sizeof(pmd));
}

static int check_is_clock(struct node *node, uint16_t set, uint16_t number)
{
    struct register_row row = {.set = set, .number = number};
    const int result = find_row(node, CALL_LIST_PMDS, &row);

    row.event[sizeof(row.event) - 1] = '\0';
    if (result < 0 || word_is(row.event, "task-clock|cpu-clock"))
        return result;
    return set_error(EINVAL,
                     "a time is a period only for task-clock and cpu-clock, and PMD %u counts %s: "
                     "write \"event %u task-clock\" first, or give a number of events",
                     number, row.event[0] != '\0' ? row.event : "nothing yet", number);
}

int command_period(struct command *command)
{
    struct words *words = &command->words;
    const uint16_t set = chosen_set(command);
    const char *recorded = words_option(words, "smpl-pmds");
    const uint16_t number = register_number(words);
    const char *period = words_next(words, "the period");
    const bool is_time = word_is_time(period);
    const uint64_t events =
        is_time ? words_nanoseconds(words, period) : words_count(words, period, INT64_MAX);
    pfarg_pmd_t pmd;

    if (events == 0)
        words_reject(words, period, "is no period (\"pmd N 0\" ends the sampling)");

    int result = is_time && words->error == 0 ? check_is_clock(command->node, set, number) : 0;
    if (result == 0)
        result = pmd_as_it_is(command->node, set, number, &pmd);
    if (result < 0)
        return result;
    if (recorded != NULL)
        pmd.reg_smpl_pmds[0] = 0;
    words_registers(words, recorded, pmd.reg_smpl_pmds);
    if (words_end(words) < 0)
        return words->error;

    pmd.reg_value = pmd.reg_long_reset = pmd.reg_short_reset = -events;
    pmd.reg_flags |= PFM_REGFL_OVFL_NOTIFY;
    return node_send(command->node, CALL_WRITE_PMDS, &pmd, sizeof(pmd));
}
