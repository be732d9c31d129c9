#include "engine/inspect.h"

#include "engine/buffer.h"
#include "engine/counting.h"
#include "engine/reading.h"
#include "engine/sets.h"
#include "support/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int64_t inspect_status(struct context *context, const struct caller *caller, struct call *call)
{
    const pfm_dfl_smpl_hdr_t *header = &context->buffer.header;
    const struct target *target = &context->target;

    (void)caller;
    if (has_buffer(context))
        counting_update(context);
    *(struct context_status *)call->data = (struct context_status){
        .state = context->state,
        .flags = context->flags,
        .target = target->cpu >= 0 ? target->cpu : target->tid,
        .active_set = context->active != NULL ? context->active->id : 0,
        .started = context->started,
        .target_ended = target->ended,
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

int64_t inspect_pmcs(struct context *context, const struct caller *caller, struct call *call)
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
    const struct times now = times_of(context, set);
    struct host_event event;

    *row = (struct register_row){
        .set = set->id,
        .number = (uint16_t)pmd,
        .flags = counter->flags,
        .value = counter->value,
        .long_reset = counter->long_reset,
        .short_reset = counter->short_reset,
        .last_reset = counter->last_reset,
        .random_mask = counter->random_mask,
        .switch_count = counter->switch_count,
        .reset_pmds = counter->reset_pmds,
        .smpl_pmds = counter->smpl_pmds,
        .time_enabled = now.enabled - counter->written_at.enabled,
        .time_active = now.active - counter->written_at.active,
        .time_running = now.running - counter->written_at.running,
    };
    if (pmu_event_counted(pmd, *pmc_of(set, pmu_pmc_controlling(pmd)), &event)) {
        struct text name = TEXT_IN(row->event);
        text_add(&name, "%s", event.name);
    }
}

int64_t inspect_pmds(struct context *context, const struct caller *caller, struct call *call)
{
    const size_t size = size_of_rows(context, used_pmds);
    struct register_row *row = call->data;

    (void)caller;
    counting_update(context);
    for (size_t i = 0; size <= call->size && i < context->set_count; i++) {
        struct set *set = context->sets[i];
        FOR_EACH_BIT (pmd, set->used) {
            const int result = reading_check_spoiled(set, pmd);
            if (result < 0)
                return result;
            describe_pmd(context, set, pmd, row++);
        }
    }
    return (int64_t)size;
}

int64_t inspect_sets(struct context *context, const struct caller *caller, struct call *call)
{
    const size_t size = context->set_count * sizeof(struct set_row);
    struct set_row *rows = call->data;

    (void)caller;
    counting_update(context);
    for (size_t i = 0; size <= call->size && i < context->set_count; i++) {
        const struct set *set = context->sets[i];
        rows[i] = (struct set_row){set->id, set->flags, set->timeout, set->runs, set->duration};
    }
    return (int64_t)size;
}

int64_t inspect_copy_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    const struct buffer *buffer = &context->buffer;

    (void)caller;
    if (!has_buffer(context))
        return buffer_refuse_none();
    counting_update(context);
    if (buffer->header.hdr_cur_offs <= call->size)
        memcpy(call->data, buffer->shared, buffer->header.hdr_cur_offs);
    return (int64_t)buffer->header.hdr_cur_offs;
}

int64_t inspect_map_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    const int fd = buffer_open_for_mapping(&context->buffer, call->arg);

    (void)caller;
    call->descriptor = fd < 0 ? -1 : fd;
    return fd < 0 ? fd : 0;
}

int64_t inspect_locate_buffer(struct context *context, const struct caller *caller,
                              struct call *call)
{
    if (caller->pid != getpid())
        return log_error(EINVAL, "pfmc_buffer serves the process that created the context: in this "
                                 "one, mmap the descriptor");
    return buffer_locate(&context->buffer, call->data);
}

int64_t inspect_controlling_pmc(struct context *context, const struct caller *caller,
                                struct call *call)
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
