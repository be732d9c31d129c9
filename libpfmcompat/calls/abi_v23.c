/* Interfaces 2.3 and 2.4, whose sets have more fields than later, and whose messages are shorter.
 */
#include "calls/invocation.h"
#include "support/log.h"

#include <errno.h>
#include <string.h>

/* pfarg_setinfo_t under PFMLIB_OLD_PFMV2. */
struct set_info_23 {
    uint16_t id;
    uint16_t next_id;
    uint32_t flags;
    uint64_t ovfl_pmds[PFM_PMD_BV];
    uint64_t runs;
    uint64_t timeout;
    uint64_t act_duration;
    uint64_t mmap_offset;
    uint64_t avail_pmcs[PFM_PMC_BV];
    uint64_t avail_pmds[PFM_PMD_BV];
    uint64_t reserved[4];
};

#define COMMON_SIZE offsetof(struct set_info_23, mmap_offset)

_Static_assert(sizeof(struct set_info_23) == 192 &&
                   offsetof(struct set_info_23, avail_pmcs) == 80 &&
                   COMMON_SIZE == offsetof(pfarg_setinfo_t, set_avail_pmcs),
               "the old layout is the later one with a field put in");

static void set_info_in(const void *element, void *engine_element)
{
    const struct set_info_23 *from = element;
    pfarg_setinfo_t *to = engine_element;

    memcpy(to, from, COMMON_SIZE);
    memcpy(to->set_avail_pmcs, from->avail_pmcs, sizeof(from->avail_pmcs));
    memcpy(to->set_avail_pmds, from->avail_pmds, sizeof(from->avail_pmds));
}

static void set_info_out(void *element, const void *engine_element)
{
    struct set_info_23 *to = element;
    const pfarg_setinfo_t *from = engine_element;

    memcpy(to, from, COMMON_SIZE);
    memcpy(to->avail_pmcs, from->set_avail_pmcs, sizeof(to->avail_pmcs));
    memcpy(to->avail_pmds, from->set_avail_pmds, sizeof(to->avail_pmds));
}

/* Interface 2.82 ignores unknown flags, but a program of this age means something by these two. */
static int check_creation(const struct creation *creation)
{
    if ((creation->flags & PFM_FL_MAP_SETS) != 0)
        return log_error(EINVAL, "sets cannot be mapped (PFM_FL_MAP_SETS): use pfm_read_pmds");
    return 0;
}

static int check_set(const void *element)
{
    if ((((const pfarg_setdesc_t *)element)->set_flags & PFM_SETFL_EXPL_NEXT) != 0)
        return log_error(EINVAL, "a set cannot name the next set (PFM_SETFL_EXPL_NEXT): number the "
                                 "sets in the order in which they should run");
    return 0;
}

const struct abi_calls abi_v23_calls = {
    .base = &abi_v2_calls,
    .short_messages = true,
    .check_creation = check_creation,
    .entries[V2_CREATE_EVTSETS] = {"pfm_create_evtsets",
                                   abi_v2_pass_vector,
                                   {CALL_CREATE_SETS, sizeof(pfarg_setdesc_t),
                                    sizeof(pfarg_setdesc_t), NULL, NULL, check_set}},
    .entries[V2_GETINFO_EVTSETS] = {"pfm_getinfo_evtsets",
                                    abi_v2_pass_vector,
                                    {CALL_GETINFO_SETS, sizeof(struct set_info_23),
                                     sizeof(pfarg_setinfo_t), set_info_in, set_info_out, NULL}},
};
