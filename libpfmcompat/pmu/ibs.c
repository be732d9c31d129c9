/* Serves the IBS registers of families 10h and 15h from the kernel's ibs_fetch and ibs_op. */
#include "pmu/precise.h"

#include "pmu/translation.h"
#include "support/settings.h"
#include "support/sys.h"

#include <errno.h>
#include <string.h>

#define FIRST_FAMILY 0x10
#define FETCH_VALUES 3

/* A control register has the period in sixteens, and for micro-ops also its upper bits. */
#define PERIOD       UINT64_C(0xffff)
#define PERIOD_SHIFT 4
#define OP_ENABLE    BIT(17)
#define OP_VALID     BIT(18)
#define OP_COUNTS    BIT(19) /* micro-ops, and not cycles */
#define OP_PERIOD    UINT64_C(0x7f00000)
#define FETCH_ENABLE BIT(48)
#define FETCH_RANDOM BIT(57)
#define FETCH_STATUS UINT64_C(0x01feffffffff0000)

enum {
    CONTROL,
    ADDRESS,
    DATA_1,
    DATA_2,
    DATA_3
};

#define DATA_1_BITS    (BIT(39) - 1)
#define NO_ADDRESS     BIT(38)
#define DATA_2_STATE   UINT64_C(0x30) /* a remote node, and an owned line */
#define DATA_3_BITS    UINT64_C(0xffff0007ffff)
#define DATA_3_NOT_ZEN UINT64_C(0x1e00) /* bank conflicts and store forwarding */

/* Family 10h's kernels had the first two. libpfm 3.10 gives the others, which suit family 15h. */
static const struct ibs_unit UNITS[] = {{4, 4, false}, {5, 7, true}, {6, 6, false}, {7, 9, true}};
static const char *const PMU_NAMES[] = {"ibs_fetch", "ibs_op"};

/* What sysfs says of each unit. Threads that race to learn it store the same values. */
static struct {
    _Atomic uint32_t type;
    _Atomic uint64_t filter; /* the config2 that lets the kernel drop a mode's samples, or 0 */
} found[2];

static bool model_has(const struct ibs_unit *unit)
{
    return model_in_use()->family >= FIRST_FAMILY && unit->pmc >= model_in_use()->counters;
}

#define FOR_EACH_UNIT(unit)                                                                        \
    for (const struct ibs_unit *(unit) = UNITS; (unit) < UNITS + COUNT_OF(UNITS); (unit)++)

regmask ibs_pmds(const struct ibs_unit *unit)
{
    return (BIT(unit->is_op ? IBS_OP_VALUES : FETCH_VALUES) - 1) << unit->pmd;
}

void ibs_offer(struct pmu_registers *registers)
{
    char type[16];

    if (ibs_unit_for(true) == NULL || host()->vendor != HOST_VENDOR_AMD ||
        !host_read_pmu_file(PMU_NAMES[true], "type", type, sizeof(type)))
        return;
    FOR_EACH_UNIT(unit)
    {
        if (!model_has(unit))
            continue;
        registers->pmcs |= BIT(unit->pmc);
        registers->ibs_controls |= BIT(unit->pmd);
        registers->latched |= ibs_pmds(unit);
    }
}

const struct ibs_unit *ibs_unit_of_pmc(unsigned pmc)
{
    const unsigned index = pmc - UNITS[0].pmc;

    return index < COUNT_OF(UNITS) && model_has(&UNITS[index]) ? &UNITS[index] : NULL;
}

const struct ibs_unit *ibs_unit_of_pmd(unsigned pmd)
{
    FOR_EACH_UNIT(unit)
    {
        if (unit->pmd == pmd && model_has(unit))
            return unit;
    }
    return NULL;
}

/* Programs for family 10h read the data by the numbers that its kernels had. */
const struct ibs_unit *ibs_unit_for(bool is_op)
{
    FOR_EACH_UNIT(unit)
    {
        if (unit->is_op == is_op && model_has(unit))
            return unit;
    }
    return NULL;
}

static uint64_t enable_bit(const struct ibs_unit *unit)
{
    return unit->is_op ? OP_ENABLE : FETCH_ENABLE;
}

static uint64_t option_bit(const struct ibs_unit *unit)
{
    return unit->is_op ? OP_COUNTS : FETCH_RANDOM;
}

uint64_t ibs_control(const struct ibs_unit *unit, uint64_t period, bool option)
{
    return enable_bit(unit) | (period >> PERIOD_SHIFT & PERIOD) |
           (unit->is_op ? period & OP_PERIOD : 0) | (option ? option_bit(unit) : 0);
}

uint64_t ibs_period(const struct ibs_unit *unit, uint64_t control)
{
    if ((control & enable_bit(unit)) == 0)
        return 0;
    return (control & PERIOD) << PERIOD_SHIFT | (unit->is_op ? control & OP_PERIOD : 0);
}

static int find_unit(const struct ibs_unit *unit)
{
    const char *name = PMU_NAMES[unit->is_op];
    struct kernel_event filtered = {0};
    char type[16] = "";

    if (found[unit->is_op].type != 0)
        return 0;
    resource_error_forget();
    host_read_pmu_file(name, "type", type, sizeof(type));
    sysfs_event_set(name, "swfilt", 1, &filtered);

    const int result = resource_error_check();
    if (result < 0)
        return result;
    if (type[0] == '\0')
        return log_error(EINVAL, "this kernel has no %s, so that half of IBS cannot sample", name);
    found[unit->is_op].filter = filtered.config2;
    found[unit->is_op].type = (uint32_t)text_number(type, 10);
    return 0;
}

int ibs_accept(const struct ibs_unit *unit, uint64_t *control)
{
    *control &= PERIOD | enable_bit(unit) | option_bit(unit) | (unit->is_op ? OP_PERIOD : 0);
    if ((*control & enable_bit(unit)) == 0)
        return 0;
    if (ibs_period(unit, *control) == 0)
        return log_error(EINVAL, "PMC%u enables IBS with no period: give it a maxcnt of 16 or more",
                         unit->pmc);

    const int result = find_unit(unit);
    if (result < 0 || host()->kernel_allowed || host()->forbidden)
        return result;
    if (found[unit->is_op].filter == 0)
        return log_error(EPERM, "this kernel's IBS always samples kernel mode too: run 'sysctl "
                                "kernel.perf_event_paranoid=1' as root or give the program "
                                "CAP_PERFMON");
    if (settings()->user_only)
        log_warn("IBS samples user mode alone, as PFMCOMPAT_USER_ONLY asks");
    return 0;
}

/* The old IBS had no privilege levels. */
bool ibs_event(const struct ibs_unit *unit, uint64_t control, struct host_event *event)
{
    const uint64_t filter = found[unit->is_op].filter;
    const bool is_user_only = filter != 0 && settings()->user_only && !host()->kernel_allowed;

    *event = (struct host_event){
        .name = PMU_NAMES[unit->is_op], .kind = HOST_EVENT_HARDWARE, .core_types = 1};
    event->on[0] = (struct kernel_event){
        .type = found[unit->is_op].type,
        .config = control & option_bit(unit),
        .config2 = is_user_only ? filter : 0,
        .user = true,
        .kernel = !is_user_only,
        .own_pmu = true,
    };
    return ibs_period(unit, control) != 0;
}

/* Family 10h knew the L3 cache (1), another core's cache (2), memory (3) and the rest (7). */
static uint64_t old_source(uint64_t data)
{
    static const uint8_t OLD[32] = {0, 1, 2, 3, 2, 2, 3, 7, 3, [12] = 7};

    return (data & DATA_2_STATE) | OLD[(data & 0x7) | (data >> 3 & 0x18)];
}

void ibs_values(const struct ibs_unit *unit, uint64_t control, const struct payload *raw,
                uint64_t *values)
{
    const size_t count = bit_count(ibs_pmds(unit));
    const bool is_zen = host()->cores[0].known.kind != ON_OLD_AMD;

    if (raw == NULL || raw->count < count) {
        memset(values, 0, count * sizeof(*values));
        values[CONTROL] = control;
        return;
    }
    memcpy(values, raw->words, count * sizeof(*values));
    values[CONTROL] = control | (values[CONTROL] & (unit->is_op ? OP_VALID : FETCH_STATUS));
    if (!unit->is_op)
        return;
    if ((values[DATA_1] & NO_ADDRESS) != 0)
        values[ADDRESS] = 0;
    values[DATA_1] &= DATA_1_BITS;
    values[DATA_2] = old_source(values[DATA_2]);
    values[DATA_3] &= DATA_3_BITS & ~(is_zen ? DATA_3_NOT_ZEN : 0);
}
