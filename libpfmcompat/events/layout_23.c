/* Rewrites a dispatch's output for a program built with libpfm 3.2 of May 2007. */
#include "events/layout_23.h"

#include "support/settings.h"

#include <string.h>

/* That release's pfmlib_reg_t has the same size as later, and another order. */
struct register_23 {
    pfmlib_value_t value;
    unsigned int number;
    unsigned int reserved1;
    unsigned long address;
    unsigned long reserved2;
};

_Static_assert(sizeof(struct register_23) == sizeof(pfmlib_reg_t), "it is rewritten in place");

static void rewrite(pfmlib_reg_t *registers, unsigned count)
{
    for (pfmlib_reg_t *each = registers; each < registers + count; each++) {
        const struct register_23 old = {
            .value = each->reg_value, .number = each->reg_num, .address = each->reg_addr};
        memcpy(each, &old, sizeof(old));
    }
}

void layout_23_adapt(pfmlib_output_param_t *out)
{
    if (settings()->abi == ABI_V23) {
        rewrite(out->pfp_pmcs, out->pfp_pmc_count);
        rewrite(out->pfp_pmds, out->pfp_pmd_count);
    }
}
