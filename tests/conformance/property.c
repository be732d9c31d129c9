/*
 * Random calls and events, given to a context and to the model. TEST_SEED picks the first sequence
 * and TEST_SEQUENCES how many; with TEST_TRACE and -v a failing one shows call by call.
 */
#include "model.h"
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_SEQUENCES 40
#define STEPS             150
#define NO_SUCH_REGISTER  40

struct trial {
    uint64_t random;
    const struct worker *worker; /* NULL on self */
    struct sampler sampler;
    struct model model;
};

/* SplitMix64. */
static unsigned below(struct trial *trial, unsigned limit)
{
    uint64_t bits = trial->random += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (unsigned)((bits ^ (bits >> 31)) % limit);
}

static bool one_in(struct trial *trial, unsigned n)
{
    return below(trial, n) == 0;
}

static uint16_t any_set(struct trial *trial)
{
    return one_in(trial, 3);
}

static uint16_t any_register(struct trial *trial)
{
    return (uint16_t)(one_in(trial, 30) ? NO_SUCH_REGISTER : below(trial, MODEL_PMDS));
}

static uint64_t any_value(struct trial *trial)
{
    return one_in(trial, 6) ? below(trial, 2) * BIT(40) : PERIOD(1 + below(trial, 12));
}

static uint64_t any_vector(struct trial *trial)
{
    if (one_in(trial, 50))
        return BIT(NO_SUCH_REGISTER);
    return one_in(trial, 2) ? 0 : below(trial, BIT(MODEL_PMDS));
}

/* No two PMDs of a set share an event, and three breakpoints serve both sets. */
static enum event event_for(struct trial *trial, unsigned set, unsigned pmd)
{
    if (pmd == 0)
        return trial->worker != NULL ? EVENT_FAULTS : set == 0 ? EVENT_D : 0;
    if (pmd == 1)
        return one_in(trial, 4) ? EVENT_C : EVENT_A;
    return set == 0 && trial->worker != NULL ? EVENT_B : 0;
}

#define assert_agree(call, expected) agree(call, expected, #call)

static void agree(int result, int expected, const char *call)
{
    if (expected == 0)
        check_ok(result, call, __FILE__, __LINE__);
    else
        check_errno(result, expected, call, __FILE__, __LINE__);
}

static void write_a_pmc(struct trial *trial)
{
    const uint16_t set = any_set(trial);
    const uint16_t number = any_register(trial);
    const enum event event = one_in(trial, 8) ? 0 : event_for(trial, set, number);
    pfarg_pmc_t pmc = {
        .reg_num = number, .reg_set = set, .reg_value = event != 0 ? pmc_counting(event) : 0};

    assert_agree(pfm_write_pmcs(trial->sampler.fd, &pmc, 1),
                 model_write_pmc(&trial->model, set, number, event));
}

static void write_some_pmds(struct trial *trial)
{
    pfarg_pmd_t pmds[2] = {0};
    const unsigned count = 1 + one_in(trial, 4);
    int expected = 0;

    for (pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        pmd->reg_set = any_set(trial);
        pmd->reg_num = any_register(trial);
        pmd->reg_flags = one_in(trial, 50) ? PFM_REGFL_NO_EMUL64 : !one_in(trial, 8);
        pmd->reg_value = any_value(trial);
        pmd->reg_long_reset = one_in(trial, 2) ? pmd->reg_value : any_value(trial);
        pmd->reg_short_reset = one_in(trial, 2) ? pmd->reg_value : any_value(trial);
        pmd->reg_ovfl_switch_cnt = below(trial, 3);
        pmd->reg_smpl_pmds[0] = any_vector(trial);
        pmd->reg_reset_pmds[0] = any_vector(trial);
        if (expected == 0)
            expected = model_write_pmd(&trial->model, pmd);
    }
    assert_agree(pfm_write_pmds(trial->sampler.fd, pmds, (int)count), expected);
}

static void change_a_set(struct trial *trial)
{
    const bool switches = !one_in(trial, 3);
    pfarg_setdesc_t set = {.set_id = !one_in(trial, 3),
                           .set_flags = switches ? PFM_SETFL_OVFL_SWITCH : 0};

    if (trial->model.relaxed && trial->model.loaded)
        return;
    if (set.set_id != 0 && one_in(trial, 4))
        assert_agree(pfm_delete_evtsets(trial->sampler.fd, &set, 1),
                     model_delete_set(&trial->model, set.set_id));
    else
        assert_agree(pfm_create_evtsets(trial->sampler.fd, &set, 1),
                     model_create_set(&trial->model, set.set_id, switches));
}

static void load(struct trial *trial)
{
    pfarg_load_t request = {.load_pid = (uint32_t)(trial->worker ? trial->worker->tid : gettid()),
                            .load_set = any_set(trial)};

    assert_agree(pfm_load_context(trial->sampler.fd, &request),
                 model_load(&trial->model, request.load_set));
}

static void unload(struct trial *trial)
{
    assert_agree(pfm_unload_context(trial->sampler.fd), model_unload(&trial->model));
}

/* The contract does not say what choosing a set does to an overflow that awaits its restart. */
static void start(struct trial *trial)
{
    const unsigned set = any_set(trial);
    const bool chooses = one_in(trial, 4) && !trial->model.masked;
    pfarg_start_t request = {.start_set = (uint16_t)set};

    assert_agree(pfm_start(trial->sampler.fd, chooses ? &request : NULL),
                 model_start(&trial->model, chooses ? &set : NULL));
}

static void stop(struct trial *trial)
{
    assert_agree(pfm_stop(trial->sampler.fd), model_stop(&trial->model));
}

/* Any call brings the engine up to date. */
static void catch_up(const struct trial *trial)
{
    set_info(trial->sampler.fd, 0);
}

static void restart(struct trial *trial)
{
    /* A relaxed restart keeps the samples that have not been shown, and the model shows all. */
    if (trial->model.relaxed)
        catch_up(trial);
    assert_agree(pfm_restart(trial->sampler.fd), model_restart(&trial->model));
}

/* The events come with no pause, so that each change of period or set is made late. */
static void cause_events(struct trial *trial)
{
    const unsigned set = any_set(trial);
    const enum event event = event_for(trial, set, below(trial, MODEL_PMDS));
    const unsigned count = event != 0 ? 1 + below(trial, 25) : 0;

    if (count == 0)
        return;
    for (unsigned i = 0; i < count; i++)
        model_count(&trial->model, event);
    printf("cause(%#x, %u)\n", event, count);
    if (trial->worker != NULL)
        worker_cause(trial->worker, event, count);
    else
        cause(event, count);
}

static void compare_set(const struct trial *trial, uint16_t id)
{
    const struct model_set *set = &trial->model.sets[id];
    pfarg_setinfo_t info = {.set_id = id};

    assert_agree(pfm_getinfo_evtsets(trial->sampler.fd, &info, 1), set->exists ? 0 : EINVAL);
    assert_int_equal(info.set_runs, set->runs);
    assert_int_equal(info.set_ovfl_pmds[0], set->overflowed);
    for (uint16_t number = 0; number < MODEL_PMDS; number++) {
        const struct model_pmd *expected = &set->pmds[number];
        pfarg_pmd_t pmd = {.reg_num = number, .reg_set = id};

        assert_agree(pfm_read_pmds(trial->sampler.fd, &pmd, 1), expected->used ? 0 : EINVAL);
        assert_int_equal(pmd.reg_value, expected->written.reg_value);
        assert_int_equal(pmd.reg_last_reset_val, expected->written.reg_last_reset_val);
        assert_int_equal(pmd.reg_ovfl_switch_cnt, expected->overflows_left);
    }
}

static void compare_buffer(const struct trial *trial)
{
    const volatile pfm_dfl_smpl_hdr_t *header = trial->sampler.header;
    const pfm_dfl_smpl_entry_t *entry = entry_at(header, 0, 0);

    assert_int_equal(header->hdr_count, trial->model.entry_count);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE + trial->model.entry_bytes);
    assert_int_equal(header->hdr_fills, trial->model.times_full);
    assert_int_equal(header->hdr_overflows, trial->model.times_full + trial->model.early_restarts);
    for (unsigned i = 0; i < trial->model.entry_count; i++) {
        const struct model_overflow *expected = &trial->model.entries[i];

        assert_int_equal(entry->set, expected->set);
        assert_int_equal(entry->ovfl_pmd, expected->pmd);
        assert_int_equal(entry->last_reset_val, expected->last_reset);
        for (unsigned value = 0; value < expected->value_count; value++)
            assert_int_equal(values_of(entry)[value], expected->values[value]);
        entry = (const void *)(values_of(entry) + expected->value_count);
    }
}

static void compare_state(struct trial *trial)
{
    for (uint16_t set = 0; set < MODEL_SETS; set++)
        compare_set(trial, set);
    if (trial->sampler.header != NULL)
        compare_buffer(trial);
}

static void compare_messages(struct trial *trial)
{
    for (unsigned i = 0; i < trial->model.message_count; i++) {
        const pfarg_ovfl_msg_t message = next_message(trial->sampler.fd, PFM_MSG_OVFL);

        assert_int_equal(message.msg_active_set, trial->model.messages[i].set);
        assert_int_equal(message.msg_ovfl_pmds[0], BIT(trial->model.messages[i].pmd));
    }
    trial->model.message_count = 0;
    catch_up(trial);
    assert_false(has_message(trial->sampler.fd));
}

static const struct {
    void (*take)(struct trial *trial);
    unsigned weight;
} STEP_KINDS[] = {
    {write_a_pmc, 12},  {write_some_pmds, 12}, {change_a_set, 3},
    {load, 7},          {unload, 2},           {start, 10},
    {stop, 2},          {restart, 12},         {cause_events, 28},
    {compare_state, 9}, {compare_messages, 3},
};

static void take_a_step(struct trial *trial)
{
    unsigned percent = below(trial, 100);
    size_t kind = 0;

    while (percent >= STEP_KINDS[kind].weight)
        percent -= STEP_KINDS[kind++].weight;
    STEP_KINDS[kind].take(trial);
    if (trial->model.message_count == MODEL_CAPACITY)
        compare_messages(trial);
}

static void run_sequence(unsigned seed, const struct worker *worker, bool relaxed)
{
    static struct trial trial;
    const uint32_t flags = relaxed ? PFMC_FL_RELAXED : 0;

    printf("TEST_SEED=%u\n", seed);
    trial = (struct trial){.random = seed, .worker = worker};
    trial.model = (struct model){.relaxed = relaxed,
                                 .on_self = worker == NULL,
                                 .min_space = min_buffer_space(),
                                 .sets = {{.exists = true}}};
    if (one_in(&trial, 3)) {
        trial.sampler.fd = new_context(flags);
    } else {
        trial.model.buffer_size = HEADER_SIZE + trial.model.min_space + below(&trial, 600);
        trial.sampler.fd = new_sampling_context(flags, trial.model.buffer_size);
        trial.sampler.header = map_buffer(trial.sampler.fd, trial.model.buffer_size);
    }

    change_a_set(&trial);
    change_a_set(&trial);
    for (int step = 0; step < STEPS; step++)
        take_a_step(&trial);
    compare_state(&trial);
    compare_messages(&trial);
    if (trial.sampler.header != NULL)
        unmap_buffer(trial.sampler.header);
    close(trial.sampler.fd);
}

static void run_sequences(bool on_self, bool relaxed)
{
    const unsigned first = number_from_environment("TEST_SEED", 1);
    const unsigned count = number_from_environment("TEST_SEQUENCES", DEFAULT_SEQUENCES);

    need_breakpoints();
    struct worker worker = worker_process();
    for (unsigned seed = first; seed < first + count; seed++)
        run_sequence(seed, on_self ? NULL : &worker, relaxed);
    worker_end(&worker);
}

CASE_WITH(random_calls_on_a_child_follow_the_model, .seconds = 120)
{
    run_sequences(false, false);
}

CASE_WITH(random_calls_on_self_follow_the_model, .seconds = 120)
{
    run_sequences(true, false);
}

CASE_WITH(random_relaxed_calls_on_a_child_follow_the_model, .seconds = 120)
{
    run_sequences(false, true);
}

CASE_WITH(random_relaxed_calls_on_self_follow_the_model, .seconds = 120)
{
    run_sequences(true, true);
}
