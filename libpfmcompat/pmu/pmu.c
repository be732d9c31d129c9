/* The current model's registers, as the engine sees them. */
#include "pmu/pmu.h"

#include "pmu/precise.h"
#include "pmu/translation.h"

#include <errno.h>
#include <string.h>

#define FIXED_PMDS              ((BIT(FIXED_COUNTERS) - 1) << FIXED_FIRST_PMD)
#define OFF_CORE_MASK           0x100
#define READS_FROM_LOCAL_MEMORY 0x4001
#define READS_FROM_ANYWHERE     0xf701
#define FIXED_FIELD             (FIXED_KERNEL | FIXED_USER | FIXED_ANY)

static const struct model *model;
static struct pmu_registers available;

/*
 * The events of fixed counters may take general counters of the host too, which dispatch allows
 * for. With no counter free, offering no register would also bar the events that need no counter.
 */
unsigned pmu_general_counters(const struct model *of)
{
    return host()->counters == 0 || host()->counters > of->counters ? of->counters
                                                                    : host()->counters;
}

static int prepare(void)
{
    int result = model_settle(&model);

    if (result == 0)
        result = translation_prepare();
    if (result < 0)
        return result;
    available.pmcs = available.pmds = BIT(pmu_general_counters(model)) - 1;
    if (model->has_fixed_counters) {
        available.pmcs |= BIT(FIXED_PMC) | (model_pmc(model, PEBS_PMC) != NULL ? BIT(PEBS_PMC) : 0);
        available.pmds |= FIXED_PMDS;
    }
    for (const struct off_core_event *each = model->off_core; each->pmc != 0; each++)
        available.pmcs |= BIT(each->pmc);
    available.pmcs |= pebs_has_latency() ? BIT(PEBS_LATENCY_PMC) : 0;
    resource_error_forget();
    ibs_offer(&available);
    lbr_offer(&available);
    return resource_error_check();
}

int pmu_prepare(void)
{
    static struct once once;

    return once_until_done(&once, prepare);
}

const struct pmu_registers *pmu_registers(void)
{
    return &available;
}

bool pmu_in_guest(void)
{
    return host()->is_guest;
}

static int refuse_register(const char *kind, unsigned number, const struct absent_registers *absent)
{
    for (; absent->feature != NULL; absent++)
        if (absent->first <= number && number <= absent->last)
            return log_error(EINVAL, "%s%u is for %s", kind, number, absent->feature);
    if (number < model->counters)
        return log_error(EINVAL,
                         "%s%u is not available, since this machine has too few counters free: "
                         "honour set_avail_pmcs%s",
                         kind, number,
                         host()->watchdog ? ", or run 'sysctl kernel.nmi_watchdog=0' as root" : "");
    return log_error(EINVAL,
                     "the %s PMU has no %s %u; if the program was written for another, set "
                     "PFMCOMPAT_PMU",
                     model->name, kind, number);
}

int pmu_refuse_pmc(unsigned pmc)
{
    return refuse_register("PMC", pmc, model->absent_pmcs);
}

int pmu_refuse_pmd(unsigned pmd)
{
    return refuse_register("PMD", pmd, model->absent_pmds);
}

uint64_t pmu_pmc_default(unsigned pmc)
{
    const struct model_register *layout = model_pmc(model, pmc);

    return layout != NULL ? layout->default_value : 0; /* IBS's are in no model's list */
}

unsigned pmu_pmc_controlling(unsigned pmd)
{
    if (has_bit(available.ibs_controls, pmd))
        return ibs_unit_of_pmd(pmd)->pmc;
    return pmd >= FIXED_FIRST_PMD ? FIXED_PMC : pmd;
}

/* Whether the PMC says how counters sample, and not what they count. */
static bool is_for_sampling(unsigned pmc)
{
    return pmc == PEBS_PMC || pmc == PEBS_LATENCY_PMC || pmc == LBR_PMC;
}

/* The select that counts an off-core PMC's response in user mode; 0 for any other PMC. */
static uint64_t off_core_select(unsigned pmc, uint64_t response)
{
    for (const struct off_core_event *each = model->off_core; each->pmc != 0; each++)
        if (each->pmc == pmc)
            return pmu_with_response(OFF_CORE_MASK | each->event | SELECT_USER | SELECT_ENABLE,
                                     response);
    return 0;
}

unsigned pmu_response_pmc(uint64_t pmc_value)
{
    return is_token(pmc_value) || (pmc_value & SELECT_RESPONSE) != 0
               ? 0
               : model_off_core_pmc(model, pmc_value);
}

uint64_t pmu_with_response(uint64_t pmc_value, uint64_t response)
{
    return pmc_value | (response << SELECT_RESPONSE_SHIFT & SELECT_RESPONSE);
}

regmask pmu_pmds_controlled_by(unsigned pmc)
{
    if (pmc < model->counters)
        return BIT(pmc);
    if (is_for_sampling(pmc))
        return available.pmds;
    if (off_core_select(pmc, 0) != 0)
        return available.pmds & ~FIXED_PMDS;
    if (pmc == FIXED_PMC)
        return FIXED_PMDS;
    return ibs_unit_of_pmc(pmc) != NULL ? BIT(ibs_unit_of_pmc(pmc)->pmd) : 0;
}

static uint64_t select_for(unsigned pmd, uint64_t pmc_value)
{
    return pmd >= FIXED_FIRST_PMD ? select_of_fixed(pmd - FIXED_FIRST_PMD, pmc_value) : pmc_value;
}

static bool select_is_on(uint64_t select)
{
    return (select & SELECT_ENABLE) != 0 && (select & SELECT_MODES) != 0;
}

bool pmu_may_be_paired(unsigned pmc, uint64_t value)
{
    return pmc < model->counters && !is_token(value) && model_is_paired(model, value);
}

uint64_t pmu_pair(uint64_t value, unsigned other_pmc, uint64_t other)
{
    const bool is_partner = other_pmc < model->counters && select_is_on(other) &&
                            !is_token(other) && model_is_partner(model, other);

    return value | (is_partner ? SELECT_PAIRED : 0);
}

static uint64_t with_reserved_bits(unsigned pmc, bool no_emul64, uint64_t value)
{
    const struct model_register *layout = model_pmc(model, pmc);
    uint64_t reserved = layout->reserved;

    if (pmc < model->counters)
        reserved &= ~select_extra_bits(model, value);
    if (no_emul64)
        reserved &= ~SELECT_INTERRUPT;
    return (value & ~reserved) | (layout->default_value & reserved);
}

/* A program that never asked which PMU it has may have been written for the other vendor's. */
static int check_vendor(uint64_t select, const struct translation *translation)
{
    const enum host_vendor vendor = model_is_amd(model) ? HOST_VENDOR_AMD : HOST_VENDOR_INTEL;

    if (model_was_asked_for() || host()->vendor == vendor || is_token(select) ||
        translation->verdict == VERDICT_MAPPED)
        return 0;

    const struct model *other = model_that_disagrees(model, select);
    if (other == NULL)
        return 0;
    return log_error(EINVAL,
                     "event code 0x%llx means different things on AMD and Intel, and the program "
                     "never asked which PMU it has: set PFMCOMPAT_PMU=%s for %s, or to the model "
                     "that it was written for, such as %s",
                     (unsigned long long)(select & SELECT_CODE), model->name,
                     model_event(model, select & SELECT_CODE)->name, other->name);
}

/* An off-core select may be written before its response, so the rest of it is checked alone. */
static int accept_off_core_select(uint64_t select)
{
    struct translation translation;

    select_translate(model, pmu_with_response(select, READS_FROM_LOCAL_MEMORY), &translation);
    if (translation.verdict != VERDICT_REFUSED)
        return 0;
    return select_check(model, pmu_with_response(select, READS_FROM_ANYWHERE), &translation);
}

static int accept_select(uint64_t select)
{
    struct translation translation;

    if (pmu_response_pmc(select) != 0)
        return accept_off_core_select(select);

    int result = select_check(model, select, &translation);
    if (result == 0 && (result = check_vendor(select, &translation)) == 0)
        select_give_notices(model, select, &translation);
    return result;
}

int pmu_accept_pmc(unsigned pmc, bool no_emul64, uint64_t *value)
{
    if (no_emul64 && pmc >= model->counters)
        return log_error(EINVAL, "PFM_REGFL_NO_EMUL64 is for event selects, and PMC%u is none",
                         pmc);

    if (pmc >= model->counters && ibs_unit_of_pmc(pmc) != NULL)
        return ibs_accept(ibs_unit_of_pmc(pmc), value);

    const uint64_t accepted = with_reserved_bits(pmc, no_emul64, *value);
    if (pmc == PEBS_PMC && accepted != 0)
        return log_error(EINVAL, "PMC17 enables PEBS, which needs a context with the sampling "
                                 "format \"pebs\" or \"pebs_core\"");

    int result = 0;
    if (off_core_select(pmc, 0) != 0)
        result = accepted != 0 ? accept_select(off_core_select(pmc, accepted)) : 0;
    else if (!is_for_sampling(pmc))
        FOR_EACH_BIT (pmd, pmu_pmds_controlled_by(pmc))
            if (result == 0 && select_is_on(select_for(pmd, accepted)))
                result = accept_select(select_for(pmd, accepted));
    if (result == 0)
        *value = accepted;
    return result;
}

int pmu_accept_pmc_with_pebs(unsigned pmc, bool no_emul64, uint64_t *value)
{
    const bool is_load_latency = pmc < model->counters && pebs_is_load_latency(*value);
    struct host_event event;

    if (!is_load_latency && (pmc != PEBS_PMC || no_emul64))
        return pmu_accept_pmc(pmc, no_emul64, value);
    *value = with_reserved_bits(pmc, no_emul64, *value);
    /* The threshold may be written later. */
    return is_load_latency && select_is_on(*value) ? pebs_event(*value, PEBS_LEAST_LATENCY, &event)
                                                   : 0;
}

bool pmu_event_counted(unsigned pmd, uint64_t pmc_value, struct host_event *event)
{
    const uint64_t select = select_for(pmd, pmc_value);
    struct translation translation;

    if (has_bit(available.ibs_controls, pmd))
        return ibs_event(ibs_unit_of_pmd(pmd), pmc_value, event);
    if (!select_is_on(select) || pmu_response_pmc(select) != 0)
        return false;
    if (pebs_is_load_latency(select) && pebs_latency_event(select, event))
        return true;
    select_translate(model, select, &translation);
    *event = translation.event;
    return translation.verdict != VERDICT_REFUSED;
}

/* Describes a PMC of IBS, PEBS or LBR. False for any other. */
static bool describe_sampling(unsigned pmc, uint64_t value, struct text *text)
{
    const struct ibs_unit *unit = ibs_unit_of_pmc(pmc);

    if (unit != NULL && ibs_period(unit, value) != 0)
        text_add(text, "IBS %s with a period of %lu", unit->is_op ? "op" : "fetch",
                 ibs_period(unit, value));
    else if (unit != NULL)
        text_add(text, "off");
    else if (model_pmc(model, pmc) == NULL)
        text_add(text, "no such register");
    else if (pmc == PEBS_PMC)
        text_add(text, "%s", value != 0 ? "PEBS" : "off");
    else if (pmc == PEBS_LATENCY_PMC)
        text_add(text, "loads of more than %lu cycles", value);
    else if (pmc == LBR_PMC)
        text_add(text, "the filter of branch records");
    else
        return false;
    return true;
}

void pmu_describe_pmc(unsigned pmc, uint64_t value, struct text *text)
{
    unsigned described = 0;

    if (describe_sampling(pmc, value, text))
        return;
    value = with_reserved_bits(pmc, false, value);
    if (off_core_select(pmc, 0) != 0 && value != 0) {
        value = off_core_select(pmc, value);
        pmc = 0;
    } else if (pmc < model->counters && select_is_on(value) && pmu_response_pmc(value) != 0) {
        text_add(text, "the off-core response in PMC%u", pmu_response_pmc(value));
        return;
    }
    FOR_EACH_BIT (pmd, pmu_pmds_controlled_by(pmc)) {
        struct translation translation;

        if (!select_is_on(select_for(pmd, value)))
            continue;
        text_add(text, "%s", described++ > 0 ? ", " : "");
        select_name(model, select_for(pmd, value), text);
        select_translate(model, select_for(pmd, value), &translation);
        if (translation.verdict == VERDICT_REFUSED)
            text_add(text, ", %s", pebs_is_load_latency(value) ? "under PEBS alone" : "refused");
        else
            text_add(text, " as %s:%s%s", translation.event.name,
                     translation.event.on[0].user ? "u" : "",
                     translation.event.on[0].kernel ? "k" : "");
    }
    if (described == 0)
        text_add(text, "off");
}

/* Cuts :u, :k or :uk off the name, and returns the select bits for those modes. */
static uint64_t take_modes(char *name)
{
    char *suffix = strrchr(name, ':');

    if (suffix == NULL || suffix[1 + strspn(suffix + 1, "ukUK")] != '\0')
        return SELECT_USER;

    const uint64_t modes = (strpbrk(suffix, "uU") != NULL ? SELECT_USER : 0) |
                           (strpbrk(suffix, "kK") != NULL ? SELECT_KERNEL : 0);
    if (modes != 0)
        *suffix = '\0';
    return modes;
}

static int encode_fixed(const char *name, unsigned pmd, uint64_t select, uint64_t *pmc_value)
{
    const unsigned n = pmd - FIXED_FIRST_PMD;
    const uint64_t field = fixed_control_of(n, select);
    char storage[64];
    struct text own_event = TEXT_IN(storage);

    if (field == 0) {
        select_name(model, select_of_fixed(n, 0), &own_event);
        return log_error(EINVAL, "PMD%u counts %s alone: put %s on a general counter, from PMD0",
                         pmd, storage, name);
    }
    *pmc_value = (*pmc_value & ~(FIXED_FIELD << n * FIXED_FIELD_BITS)) | field;
    return 0;
}

int pmu_encode_event(const char *name, unsigned pmd, uint64_t *pmc_value)
{
    char bare[MAX_NAME_LENGTH + 1];
    struct selection selection;
    struct translation translation;
    uint64_t select = 0;

    model_note_asked();
    if (trim_name(name, bare) < 0)
        return -EINVAL;

    const uint64_t modes = take_modes(bare);
    int result = lookup(model, bare, &selection);
    if (result == -ENOENT || result == -EINVAL)
        return log_error(EINVAL, "%s", log_last_error());
    if (result == 0)
        result = select_of(model, &selection, &select);
    select |= modes | SELECT_ENABLE | SELECT_INTERRUPT;
    if (result == 0)
        result = select_check(model, select, &translation);
    if (result < 0)
        return result;
    if (pmd >= FIXED_FIRST_PMD)
        return encode_fixed(bare, pmd, select, pmc_value);
    *pmc_value = select;
    return 0;
}
