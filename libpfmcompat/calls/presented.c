#include "calls/presented.h"

#include "pmu/model.h"
#include "support/settings.h"
#include "support/sys.h"

EXPORTED int pfmc_private_emulation_info(struct emulation_info *info)
{
    const struct model *model = NULL;
    const int result = model_current(&model);

    if (result == 0)
        *info = (struct emulation_info){model->force, settings()->version_3 ? 3 : 2};
    return result;
}
