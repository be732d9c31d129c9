/* The current model's registers, as the engine sees them. */
#include "pmu/pmu.h"

#include "pmu/translation.h"

#include <errno.h>
#include <string.h>

#define FIXED_PMDS  ((BIT(FIXED_COUNTERS) - 1) << FIXED_FIRST_PMD)
#define FIXED_FIELD (FIXED_KERNEL | FIXED_USER | FIXED_ANY)

static const struct model *model;
static struct pmu_registers available;

/* With no counter free, offering no register would also bar the events that need no counter. */
unsigned pmu_general_counters(const struct model *of)
{
    const unsigned spare =
        of->has_fixed_counters ? host()->counters_beside_fixed : host()->counters;

    if (host()->counters == 0 || spare >= of->counters)
        return of->counters;
    return spare > 0 ? spare : 1;
}

static int prepare(void)
{
    int result = model_settle(&model);

    if (result == 0)
        result = translation_prepare();
    if (result < 0)
        return result;
    available.hardware_counters = host()->counters;
    available.pmcs = available.pmds = BIT(pmu_general_counters(model)) - 1;
    if (model->has_fixed_counters) {
        available.pmcs |= BIT(FIXED_PMC) | (model_pmc(model, PEBS_PMC) != NULL ? BIT(PEBS_PMC) : 0);
        available.pmds |= FIXED_PMDS;
    }
    return 0;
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
            return log_error(EINVAL,
                             "%s%u is for %s, which pfmcompat does not offer through the old "
                             "registers; the \"mem\" format samples memory accesses",
                             kind, number, absent->feature);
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
    return model_pmc(model, pmc)->default_value;
}

unsigned pmu_pmc_controlling(unsigned pmd)
{
    return pmd >= FIXED_FIRST_PMD ? FIXED_PMC : pmd;
}

regmask pmu_pmds_controlled_by(unsigned pmc)
{
    if (pmc == FIXED_PMC)
        return FIXED_PMDS;
    return pmc < model->counters ? BIT(pmc) : 0;
}

static uint64_t select_for(unsigned pmd, uint64_t pmc_value)
{
    return pmd >= FIXED_FIRST_PMD ? select_of_fixed(pmd - FIXED_FIRST_PMD, pmc_value) : pmc_value;
}

static bool select_is_on(uint64_t select)
{
    return (select & SELECT_ENABLE) != 0 && (select & SELECT_MODES) != 0;
}

static uint64_t with_reserved_bits(unsigned pmc, bool no_emul64, uint64_t value)
{
    const struct model_register *layout = model_pmc(model, pmc);
    uint64_t reserved = layout->reserved;

    if (pmc < model->counters && is_token(value))
        reserved &= ~TOKEN_BITS;
    if (no_emul64)
        reserved &= ~SELECT_INTERRUPT;
    return (value & ~reserved) | (layout->default_value & reserved);
}

int pmu_accept_pmc(unsigned pmc, bool no_emul64, uint64_t *value)
{
    if (no_emul64 && pmc >= model->counters)
        return log_error(EINVAL, "PFM_REGFL_NO_EMUL64 is for event selects, and PMC%u is none",
                         pmc);

    const uint64_t accepted = with_reserved_bits(pmc, no_emul64, *value);
    if (pmc == PEBS_PMC && accepted != 0)
        return log_error(EINVAL, "PEBS cannot be enabled through PMC17; sample mem-loads or "
                                 "mem-stores with the \"mem\" format instead");

    FOR_EACH_BIT (pmd, pmu_pmds_controlled_by(pmc)) {
        const uint64_t select = select_for(pmd, accepted);
        const int result = select_is_on(select) ? select_check(model, select) : 0;

        if (result < 0)
            return result;
    }
    FOR_EACH_BIT (pmd, pmu_pmds_controlled_by(pmc))
        if (select_is_on(select_for(pmd, accepted)))
            select_give_notices(model, select_for(pmd, accepted));
    *value = accepted;
    return 0;
}

bool pmu_event_counted(unsigned pmd, uint64_t pmc_value, struct host_event *event)
{
    const uint64_t select = select_for(pmd, pmc_value);
    struct translation translation;

    if (!select_is_on(select))
        return false;
    select_translate(model, select, &translation);
    *event = translation.event;
    return translation.verdict != VERDICT_REFUSED;
}

void pmu_describe_pmc(unsigned pmc, uint64_t value, struct text *text)
{
    unsigned described = 0;

    if (model_pmc(model, pmc) == NULL) {
        text_add(text, "no such register");
        return;
    }
    value = with_reserved_bits(pmc, false, value);
    FOR_EACH_BIT (pmd, pmu_pmds_controlled_by(pmc)) {
        struct translation translation;

        if (!select_is_on(select_for(pmd, value)))
            continue;
        text_add(text, "%s", described++ > 0 ? ", " : "");
        select_name(model, select_for(pmd, value), text);
        select_translate(model, select_for(pmd, value), &translation);
        if (translation.verdict == VERDICT_REFUSED)
            text_add(text, ", refused");
        else
            text_add(text, " as %s:%s%s", translation.event.name,
                     translation.event.on[0].user ? "u" : "",
                     translation.event.on[0].kernel ? "k" : "");
    }
    if (described == 0)
        text_add(text, "%s", pmc == PEBS_PMC && value != 0 ? "PEBS, refused" : "off");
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
    uint64_t select = 0;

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
        result = select_check(model, select);
    if (result < 0)
        return result;
    if (pmd >= FIXED_FIRST_PMD)
        return encode_fixed(bare, pmd, select, pmc_value);
    *pmc_value = select;
    return 0;
}
