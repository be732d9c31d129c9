/* Describes a context, its registers and its sets, for pfmfs and the multiplexing calls. */
#include "engine/ops.h"

int64_t op_status(struct context *context, const struct caller *caller, struct call *call)
{
    const pfm_dfl_smpl_hdr_t *header = &context->buffer.header;
    const struct target *target = &context->target;

    (void)caller;
    if (has_buffer(context))
        driver_update(context);
    *(struct context_status *)call->data = (struct context_status){
        .state = context->state,
        .flags = context->flags,
        .target = target->cpu >= 0 ? target->cpu : target->tid,
        .active_set = context->active != NULL ? context->active->id : 0,
        .started = context->started,
        .target_ended = target->has_ended && context->state == CONTEXT_UNLOADED,
        .available_pmcs = pmu_registers()->pmcs,
        .available_pmds = pmu_registers()->pmds,
        .buffer = context->buffer.request,
        .buffer_serial = context->buffer.serial,
        .buffer_used = header->hdr_cur_offs,
        .samples = header->hdr_count,
        .overflows = header->hdr_overflows,
        .fills = header->hdr_fills,
        .lost = header->hdr_lost,
        .resets = header->hdr_resets,
        .throttles = context->throttles,
    };
    return 0;
}

static regmask programmed_pmcs(struct set *set)
{
    regmask pmcs = 0;

    FOR_EACH_BIT (pmc, pmu_registers()->pmcs)
        pmcs |= *pmc_of(set, pmc) != pmu_pmc_default(pmc) ? BIT(pmc) : 0;
    return pmcs;
}

static regmask used_pmds(struct set *set)
{
    return set->used;
}

static size_t size_of_rows(const struct context *context, regmask (*registers)(struct set *))
{
    size_t rows = 0;

    for (size_t i = 0; i < context->set_count; i++)
        rows += bit_count(registers(context->sets[i]));
    return rows * sizeof(struct register_row);
}

int64_t op_list_pmcs(struct context *context, const struct caller *caller, struct call *call)
{
    const size_t size = size_of_rows(context, programmed_pmcs);
    struct register_row *row = call->data;

    (void)caller;
    for (size_t i = 0; size <= call->size && i < context->set_count; i++) {
        struct set *set = context->sets[i];
        FOR_EACH_BIT (pmc, programmed_pmcs(set)) {
            *row = (struct register_row){
                .set = set->id, .number = (uint16_t)pmc, .value = *pmc_of(set, pmc)};
            struct text event = TEXT_IN(row->event);
            pmu_describe_pmc(pmc, row++->value, &event);
        }
    }
    return (int64_t)size;
}

static void describe_pmd(const struct context *context, struct set *set, unsigned pmd,
                         struct register_row *row)
{
    const struct counter *counter = counter_of(set, pmd);
    const uint64_t backlog = registers_backlog_of(context, set, pmd);
    struct host_event event;

    *row = (struct register_row){
        .set = set->id,
        .number = (uint16_t)pmd,
        .flags = counter->flags,
        .value = counter->value + backlog,
        .total = counter->total + backlog,
        .long_reset = counter->long_reset,
        .short_reset = counter->short_reset,
        .last_reset = counter->last_reset,
        .random_mask = counter->random_mask,
        .switch_count = counter->switch_count,
        .reset_pmds = counter->reset_pmds,
        .smpl_pmds = counter->smpl_pmds,
        .time_enabled = context->time + sets_backlog_time(context, context->active) -
                        counter->context_time_at_write,
        .time_active = set->time + sets_backlog_time(context, set) - counter->set_time_at_write,
        .time_running = set->time + sets_backlog_time(context, set) - counter->set_time_at_write,
    };
    if (registers_event(set, pmd, &event)) {
        struct text name = TEXT_IN(row->event);
        text_add(&name, "%s", event.name);
    }
}

int64_t op_list_pmds(struct context *context, const struct caller *caller, struct call *call)
{
    const size_t size = size_of_rows(context, used_pmds);
    struct register_row *row = call->data;

    (void)caller;
    driver_update(context);
    for (size_t i = 0; size <= call->size && i < context->set_count; i++) {
        struct set *set = context->sets[i];
        FOR_EACH_BIT (pmd, set->used) {
            const int result = registers_check_valid(set, pmd);
            if (result < 0)
                return result;
            describe_pmd(context, set, pmd, row++);
        }
    }
    return (int64_t)size;
}

int64_t op_list_sets(struct context *context, const struct caller *caller, struct call *call)
{
    const size_t size = context->set_count * sizeof(struct set_row);
    struct set_row *rows = call->data;

    (void)caller;
    driver_update(context);
    for (size_t i = 0; size <= call->size && i < context->set_count; i++) {
        const struct set *set = context->sets[i];
        rows[i] = (struct set_row){set->id, set->flags, set->timeout, set->runs,
                                   set->duration + sets_backlog_time(context, set)};
    }
    return (int64_t)size;
}

int64_t op_find_pmc(struct context *context, const struct caller *caller, struct call *call)
{
    struct event_request *request = call->data;
    const unsigned pmd = request->pmd;
    struct set *set;

    (void)caller;
    if (!has_bit(pmu_registers()->pmds, pmd))
        return pmu_refuse_pmd(pmd);

    const int result = sets_find(context, request->set, &set);
    if (result < 0)
        return result;
    request->pmc = pmu_pmc_controlling(pmd);
    request->pmc_value = *pmc_of(set, pmu_pmc_controlling(pmd));
    return 0;
}
