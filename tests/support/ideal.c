/* Plans sampling sessions, and follows perfmon2's rules through them one event at a time. */
#include "ideal.h"

#include "cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static pfarg_pmd_t sampler_at_random(const struct plan *plan, struct dice *dice)
{
    /* A common factor lets the kernel sample less often than at every event. */
    const uint64_t factor = roll(dice, 1, 4);
    pfarg_pmd_t pmd = {.reg_flags = PFM_REGFL_OVFL_NOTIFY};

    pmd.reg_value = pmd.reg_long_reset = pmd.reg_short_reset = PERIOD(factor * roll(dice, 1, 6));
    if (roll(dice, 0, 1) == 0)
        pmd.reg_value = PERIOD(factor * roll(dice, 1, 6));
    if (roll(dice, 0, 1) == 0)
        pmd.reg_long_reset = PERIOD(factor * roll(dice, 1, 6));
    if (roll(dice, 0, 3) == 0)
        pmd.reg_reset_pmds[0] = BIT(roll(dice, 0, plan->pmds - 1));
    if (plan->sets > 1)
        pmd.reg_ovfl_switch_cnt = roll(dice, 0, 3);
    if (plan->entries > 0)
        pmd.reg_smpl_pmds[0] = BIT(plan->pmds) - 1;
    return pmd;
}

void plan_at_random(struct plan *plan, unsigned number)
{
    struct dice *dice = &(struct dice){dice_for(number).state};

    plan->number = number;
    plan->sets = roll(dice, 0, 3) == 0 ? PLAN_SETS : 1;
    plan->pmds = roll(dice, 1, PLAN_PMDS);
    plan->entries = roll(dice, 0, 2) == 0 ? 0 : roll(dice, 1, 12);
    for (unsigned set = 0; set < plan->sets; set++) {
        const unsigned samplers = roll(dice, 1, plan->pmds);

        for (unsigned pmd = 0; pmd < plan->pmds; pmd++) {
            pfarg_pmd_t *write = &plan->writes[set][pmd];

            *write = pmd < samplers ? sampler_at_random(plan, dice) : (pfarg_pmd_t){0};
            write->reg_set = (uint16_t)set;
            write->reg_num = (uint16_t)pmd;
            plan->events[set][pmd] = roll(dice, 0, PLAN_EVENTS - 1);
        }
    }
    for (size_t i = 0; i < PLAN_LENGTH; i++)
        plan->work[i] = roll(dice, 0, PLAN_EVENTS - 1);
}

struct overflow *outcome_add(struct outcome *outcome)
{
    assert_true(outcome->count < COUNT_OF(outcome->overflows));
    outcome->overflows[outcome->count] = (struct overflow){0};
    return &outcome->overflows[outcome->count++];
}

struct session {
    const struct plan *plan;
    struct outcome *outcome;
    unsigned set;
    unsigned entries;
    uint64_t to_reset[PLAN_SETS];
    uint64_t last_reset[PLAN_SETS][PLAN_PMDS];
    uint64_t switch_left[PLAN_PMDS];
};

static void reset_listed(struct session *session, bool is_long)
{
    const unsigned set = session->set;

    for (unsigned pmd = 0; pmd < session->plan->pmds; pmd++) {
        const pfarg_pmd_t *write = &session->plan->writes[set][pmd];
        if ((session->to_reset[set] & BIT(pmd)) != 0)
            session->outcome->values[set][pmd] = session->last_reset[set][pmd] =
                is_long ? write->reg_long_reset : write->reg_short_reset;
    }
    session->to_reset[set] = 0;
}

static void select_set(struct session *session, unsigned set)
{
    session->set = set;
    for (unsigned pmd = 0; pmd < session->plan->pmds; pmd++)
        session->switch_left[pmd] = session->plan->writes[set][pmd].reg_ovfl_switch_cnt;
}

static void note_overflow(struct session *session, unsigned pmd, uint64_t position)
{
    struct overflow *overflow = outcome_add(session->outcome);

    *overflow = (struct overflow){session->set, pmd, position,
                                  .last_reset = session->last_reset[session->set][pmd]};
    memcpy(overflow->values, session->outcome->values[session->set], sizeof(overflow->values));
}

/* Every message is answered with a restart at once. An outgoing set is reset when it returns. */
static void take_overflows(struct session *session, uint64_t pmds, uint64_t position)
{
    const struct plan *plan = session->plan;
    bool switches = false;

    for (; pmds != 0; pmds &= pmds - 1) {
        const unsigned pmd = (unsigned)__builtin_ctzll(pmds);

        /* Without a buffer, counters that overflow together notify in turn. */
        if (plan->entries == 0) {
            reset_listed(session, true);
            session->outcome->messages++;
        }
        if (plan->entries == 0 || session->entries++ < plan->entries)
            note_overflow(session, pmd, position);
        else
            session->outcome->lost++;
        session->to_reset[session->set] |=
            BIT(pmd) | plan->writes[session->set][pmd].reg_reset_pmds[0];
        switches |= session->switch_left[pmd] > 0 && --session->switch_left[pmd] == 0;
    }

    const bool restarts = session->entries >= plan->entries;
    if (restarts && plan->entries > 0) {
        session->entries = 0;
        session->outcome->messages++;
    }
    if (switches)
        select_set(session, session->set + 1 < plan->sets ? session->set + 1 : 0);
    reset_listed(session, restarts);
}

void ideal_outcome(const struct plan *plan, struct outcome *outcome)
{
    struct session session = {.plan = plan, .outcome = outcome};

    memset(outcome, 0, offsetof(struct outcome, overflows));
    for (unsigned set = 0; set < plan->sets; set++)
        for (unsigned pmd = 0; pmd < plan->pmds; pmd++)
            outcome->values[set][pmd] = session.last_reset[set][pmd] =
                plan->writes[set][pmd].reg_value;
    select_set(&session, 0);
    for (unsigned position = 0; position < PLAN_LENGTH; position++) {
        uint64_t overflowed = 0;

        for (unsigned pmd = 0; pmd < plan->pmds; pmd++)
            if (plan->events[session.set][pmd] == plan->work[position] &&
                ++outcome->values[session.set][pmd] == 0)
                overflowed |= BIT(pmd);
        if (overflowed != 0)
            take_overflows(&session, overflowed, position);
    }
}

void outcome_add_entries(struct outcome *outcome, const struct plan *plan,
                         const volatile pfm_dfl_smpl_hdr_t *header)
{
    for (uint64_t i = 0; i < header->hdr_count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(header, i, plan->pmds);
        struct overflow *overflow = outcome_add(outcome);

        *overflow = (struct overflow){entry->set, entry->ovfl_pmd, entry->ip,
                                      .last_reset = entry->last_reset_val};
        memcpy(overflow->values, values_of(entry), plan->pmds * sizeof(uint64_t));
    }
    outcome->lost = header->hdr_lost;
}

static void describe(const struct plan *plan)
{
    printf("%u entries\n", plan->entries);
    for (unsigned i = 0; i < plan->sets * plan->pmds; i++) {
        const pfarg_pmd_t *pmd = &plan->writes[i / plan->pmds][i % plan->pmds];

        printf("set %u, PMD %u: event %u, periods %" PRIu64 " first, %" PRIu64 " long, %" PRIu64
               " short, resets 0x%" PRIx64 ", switches at %" PRIu64 "\n",
               pmd->reg_set, pmd->reg_num, plan->events[pmd->reg_set][pmd->reg_num],
               -pmd->reg_value, -pmd->reg_long_reset, -pmd->reg_short_reset, pmd->reg_reset_pmds[0],
               pmd->reg_ovfl_switch_cnt);
    }
    fflush(stdout);
}

#define COMPARE(field, index)                                                                      \
    if (seen->field != ideal->field)                                                               \
    describe(plan),                                                                                \
        fail_at(__FILE__, __LINE__, "plan %u, at %u: %s is %" PRId64 ", and should be %" PRId64,   \
                plan->number, index, #field, (int64_t)seen->field, (int64_t)ideal->field)

void assert_same_outcome(const struct plan *plan, const struct outcome *seen,
                         const struct outcome *ideal, bool with_positions)
{
    for (unsigned i = 0; i < seen->count && i < ideal->count; i++) {
        COMPARE(overflows[i].set, i);
        COMPARE(overflows[i].pmd, i);
        COMPARE(overflows[i].last_reset, i);
        COMPARE(overflows[i].values[0], i);
        COMPARE(overflows[i].values[1], i);
        COMPARE(overflows[i].values[2], i);
        COMPARE(overflows[i].values[3], i);
        if (with_positions)
            COMPARE(overflows[i].position, i);
    }
    COMPARE(count, 0);
    COMPARE(messages, 0);
    COMPARE(lost, 0);
    for (unsigned i = 0; i < PLAN_SETS * PLAN_PMDS; i++)
        COMPARE(values[i / PLAN_PMDS][i % PLAN_PMDS], i);
}
