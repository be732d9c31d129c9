/* The seven calls of interface 3.0, as translations to the engine's version 2 structures. */
#include "calls/invocation.h"
#include "support/log.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* Every register structure of either version begins as pfarg_pmr_t does. */
static void register_in(const void *element, void *engine_element)
{
    memcpy(engine_element, element, sizeof(pfarg_pmr_t));
}

static void value_out(void *element, const void *engine_element)
{
    ((pfarg_pmr_t *)element)->reg_value = ((const pfarg_pmd_t *)engine_element)->reg_value;
}

static void attributes_in(const void *element, void *engine_element)
{
    const pfarg_pmd_attr_t *from = element;
    pfarg_pmd_t *to = engine_element;

    register_in(from, to);
    to->reg_long_reset = from->reg_long_reset;
    to->reg_short_reset = from->reg_short_reset;
    to->reg_random_mask = from->reg_random_mask;
    to->reg_ovfl_switch_cnt = from->reg_ovfl_swcnt;
    to->reg_smpl_eventid = from->reg_smpl_eventid;
    to->reg_last_reset_val = from->reg_last_value;
    memcpy(to->reg_smpl_pmds, from->reg_smpl_pmds, sizeof(to->reg_smpl_pmds));
    memcpy(to->reg_reset_pmds, from->reg_reset_pmds, sizeof(to->reg_reset_pmds));
}

static void attributes_out(void *element, const void *engine_element)
{
    pfarg_pmd_attr_t *to = element;
    const pfarg_pmd_t *from = engine_element;

    to->reg_value = from->reg_value;
    to->reg_last_value = from->reg_last_reset_val;
    to->reg_ovfl_swcnt = from->reg_ovfl_switch_cnt;
}

/* The two structures agree up to the duration, but for the flags. */
static void set_info_in(const void *element, void *engine_element)
{
    memcpy(engine_element, element, offsetof(pfarg_set_info_t, set_reserved3));
}

static void set_info_out(void *element, const void *engine_element)
{
    pfarg_set_info_t *to = element;
    const uint32_t reserved = to->set_reserved2;

    memcpy(to, engine_element, offsetof(pfarg_set_info_t, set_reserved3));
    to->set_reserved2 = reserved;
}

static const struct vector_form WRITES[] = {
    [PFM_RW_PMD] = {CALL_WRITE_PMDS, sizeof(pfarg_pmr_t), sizeof(pfarg_pmd_t), register_in, NULL,
                    NULL},
    [PFM_RW_PMC] = {CALL_WRITE_PMCS, sizeof(pfarg_pmr_t), sizeof(pfarg_pmc_t), register_in, NULL,
                    NULL},
    [PFM_RW_PMD_ATTR] = {CALL_WRITE_PMDS, sizeof(pfarg_pmd_attr_t), sizeof(pfarg_pmd_t),
                         attributes_in, NULL, NULL},
};

static const struct vector_form READS[] = {
    [PFM_RW_PMD] = {CALL_READ_PMDS, sizeof(pfarg_pmr_t), sizeof(pfarg_pmd_t), register_in,
                    value_out, NULL},
    [PFM_RW_PMD_ATTR] = {CALL_READ_PMDS, sizeof(pfarg_pmd_attr_t), sizeof(pfarg_pmd_t),
                         attributes_in, attributes_out, NULL},
};

static int check_flags(const struct invocation *invocation)
{
    const int flags = (int)invocation->args[1];

    return flags == 0 ? 0
                      : log_error(EINVAL, "only pfm_create takes flags, and these are 0x%x", flags);
}

static int check_size(size_t element_size, uint64_t size)
{
    if (size == 0 || size % element_size != 0 || size >= INT_MAX)
        return log_error(EINVAL, "%lu bytes are not a vector of elements of %zu", size,
                         element_size);
    return 0;
}

static int64_t pass_vector(const struct invocation *invocation, const struct vector_form *form,
                           uint64_t address, uint64_t size)
{
    int result = check_flags(invocation);

    if (result < 0 || (result = check_size(form->size, size)) < 0)
        return result;
    return invocation_vector(invocation, form, address, size / form->size);
}

static int64_t pass_registers(const struct invocation *invocation, const struct vector_form *forms)
{
    const int type = (int)invocation->args[2];

    if (type < PFM_RW_PMD || type > PFM_RW_PMD_ATTR)
        return log_error(EINVAL, "there is no register type %d", type);
    return pass_vector(invocation, &forms[type], invocation->args[3], invocation->args[4]);
}

static int64_t write_registers(const struct invocation *invocation)
{
    return pass_registers(invocation, WRITES);
}

static int64_t read_registers(const struct invocation *invocation)
{
    struct frontend_handle handle;

    if ((int)invocation->args[2] != PFM_RW_PMC)
        return pass_registers(invocation, READS);

    int result = check_flags(invocation);
    if (result == 0 && (result = check_size(sizeof(pfarg_pmr_t), invocation->args[4])) == 0)
        result = invocation_resolve(invocation, &handle);
    return result < 0 ? result : log_error(EINVAL, "PMCs cannot be read back");
}

static int64_t pass_sets(const struct invocation *invocation)
{
    return pass_vector(invocation, &invocation->entry->form, invocation->args[2],
                       invocation->args[3]);
}

static int64_t attach(const struct invocation *invocation)
{
    pfarg_load_t load = {.load_pid = (uint32_t)invocation->args[2]};
    const int result = check_flags(invocation);

    if (result < 0)
        return result;
    if ((int)invocation->args[2] == PFM_NO_TARGET)
        return invocation_call(invocation, &(struct call){.op = CALL_UNLOAD});
    return invocation_call(invocation,
                           &(struct call){.op = CALL_LOAD, .data = &load, .size = sizeof(load)});
}

static int64_t set_state(const struct invocation *invocation)
{
    static const enum call_op OPS[] = {
        [PFM_ST_START] = CALL_START, [PFM_ST_STOP] = CALL_STOP, [PFM_ST_RESTART] = CALL_RESTART};
    const int state = (int)invocation->args[2];
    const int result = check_flags(invocation);

    if (result < 0)
        return result;
    if (state < PFM_ST_START || state > PFM_ST_RESTART)
        return log_error(EINVAL, "there is no state %d", state);
    return invocation_call(invocation, &(struct call){.op = OPS[state]});
}

static int give_available(const struct invocation *invocation, uint64_t address)
{
    regmask pmcs;
    regmask pmds;
    const int result = engine_available(&pmcs, &pmds);
    const pfarg_sinfo_t info = {.sif_avail_pmcs = {pmcs}, .sif_avail_pmds = {pmds}};

    return result < 0 ? result : invocation_copy_out(invocation, address, &info, sizeof(info));
}

static int64_t create(const struct invocation *invocation)
{
    const uint64_t *args = invocation->args;
    struct creation creation = {.flags = (uint32_t)args[0] & ~(uint32_t)PFM_FL_SMPL_FMT};
    int result = 0;

    if ((args[0] & PFM_FL_SMPL_FMT) != 0)
        result = invocation_format(invocation, args[2], args[3], args[4], &creation.buffer);
    if (result == 0 && args[1] != 0)
        result = give_available(invocation, args[1]);
    return result < 0 ? result : invocation_create(invocation, &creation);
}

const struct abi_calls abi_v3_calls = {
    .entries =
        {
            [V3_CREATE] = {"pfm_create", create, {0}},
            [V3_WRITE] = {"pfm_write", write_registers, {0}},
            [V3_READ] = {"pfm_read", read_registers, {0}},
            [V3_ATTACH] = {"pfm_attach", attach, {0}},
            [V3_SET_STATE] = {"pfm_set_state", set_state, {0}},
            [V3_CREATE_SETS] = {"pfm_create_sets",
                                pass_sets,
                                {CALL_CREATE_SETS, sizeof(pfarg_set_desc_t),
                                 sizeof(pfarg_setdesc_t), NULL, NULL, NULL}},
            [V3_GETINFO_SETS] = {"pfm_getinfo_sets",
                                 pass_sets,
                                 {CALL_GETINFO_SETS, sizeof(pfarg_set_info_t),
                                  sizeof(pfarg_setinfo_t), set_info_in, set_info_out, NULL}},
        },
};
