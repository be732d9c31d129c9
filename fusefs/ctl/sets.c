/* Runs the commands that define event sets: set and multiplex. */
#include "ctl/ctl.h"
#include "pmu/model.h"

#define USUAL_TIMEOUT_NS (10 * NS_PER_MS)
#define MOST_EVENTS      (MAX_LINE / 2)

static int has_set(struct node *node, uint16_t id, bool *exists)
{
    struct answer answer;
    const int result = node_fetch(node, CALL_LIST_SETS, &answer);

    FOR_EACH_ROW (struct set_row, row, answer)
        *exists |= row->id == id;
    free(answer.data);
    return result;
}

/* Defining a set clears its PMCs. They are put back, so that the order of lines is free. */
static int define_set(struct node *node, pfarg_setdesc_t *set)
{
    struct answer pmcs;
    int result = node_fetch(node, CALL_LIST_PMCS, &pmcs);

    if (result == 0)
        result = node_send(node, CALL_CREATE_SETS, set, sizeof(*set));
    FOR_EACH_ROW (struct register_row, row, pmcs) {
        pfarg_pmc_t pmc = pmc_of_row(row);
        if (result == 0 && pmc.reg_set == set->set_id)
            result = node_send(node, CALL_WRITE_PMCS, &pmc, sizeof(pmc));
    }
    free(pmcs.data);
    return result;
}

static int delete_set(struct node *node, uint16_t id)
{
    pfarg_setdesc_t set = {.set_id = id};
    const int result = node_send(node, CALL_DELETE_SETS, &set, sizeof(set));

    if (result == 0 && node->selected_set == id)
        node->selected_set = 0;
    return result;
}

int command_set(struct command *command)
{
    struct words *words = &command->words;
    const bool deletes = words_flag(words, "delete");
    const char *timeout = deletes ? NULL : words_option(words, "timeout");
    const char *switching = deletes ? NULL : words_option(words, "switch");
    pfarg_setdesc_t set = {.set_timeout = words_nanoseconds(words, timeout)};
    bool keeps_definition = false;

    set.set_id = (uint16_t)words_count(words, words_next(words, "the set's number"), UINT16_MAX);
    if (switching != NULL &&
        !word_is(switching, timeout != NULL ? "time|overflow" : "overflow|none"))
        words_reject(words, switching, "is no way to switch with these options");
    if (timeout != NULL)
        set.set_flags |= PFM_SETFL_TIME_SWITCH;
    if (switching != NULL && word_is(switching, "overflow"))
        set.set_flags |= PFM_SETFL_OVFL_SWITCH;
    if (words_end(words) < 0)
        return words->error;
    if (deletes)
        return delete_set(command->node, set.set_id);

    int result = 0;
    if (timeout == NULL && switching == NULL)
        result = has_set(command->node, set.set_id, &keeps_definition);
    if (result == 0 && !keeps_definition)
        result = define_set(command->node, &set);
    if (result == 0)
        command->node->selected_set = set.set_id;
    return result;
}

struct plan {
    struct placement {
        uint16_t set;
        uint16_t pmd;
    } events[MOST_EVENTS];
    regmask taken[MOST_EVENTS]; /* PMDs, in each set */
    uint16_t sets;
};

/* Any event can take a general counter, and a few can take a fixed one, which are numbered last. */
static int place(struct command *command, struct plan *plan, size_t event)
{
    regmask usable = 0;
    pfarg_pmc_t unused;

    FOR_EACH_BIT (pmd, command->status.available_pmds) {
        const int result = encode_event(command->node, command->status.active_set, (uint16_t)pmd,
                                        command->words.list[event], &unused);
        if (result < 0 && usable == 0)
            return result;
        usable |= result == 0 ? BIT(pmd) : 0;
    }
    if (usable == 0)
        return set_error(EINVAL, "the context has no counter");

    uint16_t set = 0;
    while ((usable & ~plan->taken[set]) == 0)
        set++;

    const regmask idle = usable & ~plan->taken[set];
    const regmask fixed = idle & ~(BIT(FIXED_FIRST_PMD) - 1);
    const unsigned pmd = (unsigned)__builtin_ctzll(fixed != 0 ? fixed : idle);
    plan->events[event] = (struct placement){set, (uint16_t)pmd};
    plan->taken[set] |= BIT(pmd);
    if (set == plan->sets)
        plan->sets++;
    return 0;
}

static int delete_all_sets(struct node *node)
{
    struct answer answer;
    int result = node_fetch(node, CALL_LIST_SETS, &answer);

    FOR_EACH_ROW (struct set_row, row, answer)
        if (result == 0)
            result = delete_set(node, (uint16_t)row->id);
    free(answer.data);
    return result;
}

static int apply(struct command *command, const struct plan *plan, uint64_t timeout)
{
    struct node *node = command->node;
    int result = delete_all_sets(node);

    if (result < 0)
        return result;
    for (uint16_t id = 0; result == 0 && id < plan->sets; id++) {
        pfarg_setdesc_t set = {.set_id = id,
                               .set_flags = plan->sets > 1 ? PFM_SETFL_TIME_SWITCH : 0,
                               .set_timeout = timeout};
        result = node_send(node, CALL_CREATE_SETS, &set, sizeof(set));
    }
    for (size_t i = 0; result == 0 && i < command->words.count; i++)
        result =
            count_event(node, plan->events[i].set, plan->events[i].pmd, command->words.list[i]);
    return result < 0 ? set_error(-result, "%s; the old sets are gone", log_last_error()) : 0;
}

/* Every name is tried before the first change, so that a bad name costs nothing. */
int command_multiplex(struct command *command)
{
    struct words *words = &command->words;
    const char *option = words_option(words, "timeout");
    const uint64_t timeout = option != NULL ? words_nanoseconds(words, option) : USUAL_TIMEOUT_NS;
    struct plan plan = {0};

    if (timeout == 0)
        words_reject(words, option, "is no timeout");
    if (words->count == 0)
        words_next(words, "an event's name");

    int result = words->error;
    if (result == 0 && command->status.state != CONTEXT_UNLOADED)
        result = set_error(EBUSY, "multiplex replaces every set: unload first");
    for (size_t i = 0; result == 0 && i < words->count; i++)
        result = place(command, &plan, i);
    return result < 0 ? result : apply(command, &plan, timeout);
}
