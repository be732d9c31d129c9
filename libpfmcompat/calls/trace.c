/* Writes each call as a line of text, for PFMCOMPAT_LOG=trace. */
#include "calls/invocation.h"

#include "proto/regmask.h"
#include "support/log.h"
#include "support/sys.h"

#define LINE_SIZE 1000

struct flag_name {
    uint32_t flag;
    const char *name;
};

static void add_flags(struct text *text, uint32_t flags, const struct flag_name *names)
{
    for (; names->name != NULL; names++) {
        if ((flags & names->flag) != 0)
            text_add(text, " %s", names->name);
        flags &= ~names->flag;
    }
    if (flags != 0)
        text_add(text, " flags 0x%x", flags);
}

static void add_buffer(struct text *text, const struct buffer_request *request)
{
    if (request->format == BUFFER_NONE)
        text_add(text, "no buffer");
    else
        text_add(text, "%s buffer of %lu bytes", buffer_format_name(request->format),
                 request->size);
}

void trace_creation(struct text *arguments, const struct creation *creation)
{
    static const struct flag_name NAMES[] = {
        {PFM_FL_NOTIFY_BLOCK, "block"},     {PFM_FL_SYSTEM_WIDE, "system-wide"},
        {PFM_FL_OVFL_NO_MSG, "no-message"}, {PFMC_FL_RELAXED, "relaxed"},
        {PFMC_FL_LONG_MSG, "long-message"}, {0, NULL},
    };

    add_buffer(arguments, &creation->buffer);
    if (creation->flags != 0)
        text_add(arguments, ",");
    add_flags(arguments, creation->flags, NAMES);
}

static void add_register(struct text *text, const char *kind, unsigned set, unsigned number)
{
    if (set != 0)
        text_add(text, "set %u ", set);
    text_add(text, "%s%u", kind, number);
}

static void add_pmc(struct text *text, const pfarg_pmc_t *pmc, bool is_local)
{
    add_register(text, "PMC", pmc->reg_set, pmc->reg_num);
    text_add(text, "=0x%lx", pmc->reg_value);
    if (is_local)
        engine_describe_pmc(pmc->reg_num, pmc->reg_value, text);
}

/* The number is signed, so that a reset value reads as minus the period. */
static void add_number(struct text *text, const char *label, uint64_t value)
{
    if (value != 0)
        text_add(text, " %s %ld", label, (int64_t)value);
}

static void add_pmds(struct text *text, const char *label, uint64_t vector)
{
    if (vector != 0)
        text_add(text, " %s", label);
    FOR_EACH_BIT (pmd, (uint32_t)vector)
        text_add(text, " PMD%u", pmd);
}

static void add_pmd(struct text *text, const pfarg_pmd_t *pmd, bool is_write, bool has_value)
{
    static const struct flag_name NAMES[] = {
        {PFM_REGFL_OVFL_NOTIFY, "notify"}, {PFM_REGFL_RANDOM, "random"}, {0, NULL}};

    add_register(text, "PMD", pmd->reg_set, pmd->reg_num);
    if (has_value)
        text_add(text, "=%ld", (int64_t)pmd->reg_value);
    if (!is_write)
        return;
    add_number(text, "long", pmd->reg_long_reset);
    add_number(text, "short", pmd->reg_short_reset);
    add_number(text, "switch after", pmd->reg_ovfl_switch_cnt);
    add_flags(text, pmd->reg_flags, NAMES);
    add_number(text, "mask", pmd->reg_random_mask);
    add_pmds(text, "records", pmd->reg_smpl_pmds[0]);
    add_pmds(text, "resets", pmd->reg_reset_pmds[0]);
}

static void add_set(struct text *text, const pfarg_setdesc_t *set, bool is_creation)
{
    static const struct flag_name NAMES[] = {
        {PFM_SETFL_OVFL_SWITCH, "by overflow"}, {PFM_SETFL_TIME_SWITCH, "by time"}, {0, NULL}};

    text_add(text, "set %u", set->set_id);
    if (!is_creation)
        return;
    add_flags(text, set->set_flags, NAMES);
    if ((set->set_flags & PFM_SETFL_TIME_SWITCH) != 0)
        text_add(text, " %lu ns", set->set_timeout);
}

static void add_set_info(struct text *text, const pfarg_setinfo_t *info, bool is_filled)
{
    text_add(text, "set %u", info->set_id);
    if (is_filled)
        text_add(text, " ran %lu times for %lu ns", info->set_runs, info->set_act_duration);
}

/* Returns the element's size. */
static size_t add_element(struct text *text, enum call_op op, const void *element, bool succeeded,
                          bool is_local)
{
    switch (op) {
    case CALL_WRITE_PMCS:
        add_pmc(text, element, is_local);
        return sizeof(pfarg_pmc_t);
    case CALL_WRITE_PMDS:
    case CALL_READ_PMDS:
        add_pmd(text, element, op == CALL_WRITE_PMDS, op == CALL_WRITE_PMDS || succeeded);
        return sizeof(pfarg_pmd_t);
    case CALL_CREATE_SETS:
    case CALL_DELETE_SETS:
        add_set(text, element, op == CALL_CREATE_SETS);
        return sizeof(pfarg_setdesc_t);
    case CALL_GETINFO_SETS:
        add_set_info(text, element, succeeded);
        return sizeof(pfarg_setinfo_t);
    case CALL_LOAD:
        text_add(text, "target %u, set %u", ((const pfarg_load_t *)element)->load_pid,
                 ((const pfarg_load_t *)element)->load_set);
        return sizeof(pfarg_load_t);
    case CALL_START:
        text_add(text, "set %u", ((const pfarg_start_t *)element)->start_set);
        return sizeof(pfarg_start_t);
    case CALL_SET_BUFFER:
        add_buffer(text, element);
        return sizeof(struct buffer_request);
    default:
        text_add(text, "...");
        return SIZE_MAX;
    }
}

void trace_call(struct text *arguments, const struct call *call, int64_t result, bool is_local)
{
    static const struct flag_name RESETS[] = {
        {PFMC_RESET_BUFFER, "buffer"}, {PFMC_RESET_PERIODS, "periods"}, {0, NULL}};

    if (call->op == CALL_RESET) {
        text_add(arguments, ",");
        add_flags(arguments, (uint32_t)call->arg, RESETS);
    }
    for (size_t at = 0;
         call->data != NULL && at < call->size && arguments->length + 1 < arguments->size;) {
        text_add(arguments, ", ");
        at +=
            add_element(arguments, call->op, (const char *)call->data + at, result >= 0, is_local);
    }
}

void trace_line(pid_t tid, const char *name, const struct text *arguments, int64_t result)
{
    char storage[LINE_SIZE];
    struct text line = TEXT_IN(storage);

    text_add(&line, "[%d] %s(%s%s) = ", tid, name, arguments->start,
             arguments->length + 1 == arguments->size ? "..." : "");
    if (result >= 0)
        text_add(&line, "%ld", result);
    else
        text_add(&line, "-1 %s: %s", text_errno((int)-result), log_last_error());
    log_line(storage);
}
