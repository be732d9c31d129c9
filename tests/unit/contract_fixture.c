/* Makes and drives contexts with no perf event, signal or thread. */
#include "contract_fixture.h"

#include <stdlib.h>

struct set *fixture_set(struct context *context, uint16_t id, uint32_t flags, uint64_t timeout)
{
    const pfarg_setdesc_t description = {.set_id = id, .set_flags = flags, .set_timeout = timeout};
    struct set *set = NULL;

    assert_int_equal(sets_prepare(context, &description, &set), 0);
    state_define_set(context, set, &description);
    return set;
}

static void add_buffer(struct context *context, unsigned entries, unsigned values)
{
    const uint64_t largest = ENTRY_SIZE + bit_count(pmu_registers()->pmds) * sizeof(uint64_t);
    const struct buffer_request request = {
        .size = HEADER_SIZE + largest + (entries - 1) * (ENTRY_SIZE + values * sizeof(uint64_t)),
        .format = BUFFER_DEFAULT,
    };
    struct buffer next = {0};

    assert_int_equal(buffer_plan(&context->buffer, &request, &next), 0);
    next.memory = calloc(1, request.size);
    buffer_carry_over(&context->buffer, &next);
    context->buffer = next;
}

struct context *fixture_new(uint32_t flags, unsigned entries, unsigned values)
{
    assert_int_equal(pmu_prepare(), 0);
    table_prepare();

    struct context *context = table_take(1);
    assert_non_null(context);
    assert_int_equal(state_set_flags(context, flags), 0);
    fixture_set(context, 0, 0, 0);
    if (entries > 0)
        add_buffer(context, entries, values);
    return context;
}

void fixture_free(struct context *context)
{
    if (context->state != CONTEXT_UNLOADED)
        state_unload(context);
    free(context->buffer.memory);
    sets_delete_all(context);
    table_give(context, true);
}

struct counter *fixture_write(struct context *context, int source, pfarg_pmd_t pmd)
{
    struct set *set = NULL;

    assert_int_equal(registers_check_pmd(context, &pmd, &set), 0);
    registers_write_pmd(context, set, &pmd);
    set->counted |= BIT(pmd.reg_num);

    struct counter *counter = counter_of(set, pmd.reg_num);
    counter->kind = HOST_EVENT_BREAKPOINT;
    counter->source = source;
    counter->step = 1;
    return counter;
}

void fixture_start(struct context *context)
{
    state_load(context, context->sets[0]);
    sets_renew_slice(context->active);
    context->started = true;
}

bool fixture_notify(struct context *context)
{
    const bool is_due = context->message_due;

    if (is_due)
        overflow_notified(context, true, true);
    return is_due;
}

pfarg_pmd_t fixture_read(const struct context *context, unsigned set, unsigned pmd)
{
    pfarg_pmd_t request = {.reg_num = (uint16_t)pmd, .reg_set = (uint16_t)set};

    assert_int_equal(registers_read_pmd(context, &request), 0);
    return request;
}
