#include "calls/presented.h"

#include "pmu/model.h"
#include "support/settings.h"
#include "support/sys.h"

EXPORTED int pfmc_private_presented(struct presented *presented)
{
    const struct model *model = NULL;
    const int result = model_current(&model);

    if (result == 0)
        *presented = (struct presented){model->force, settings()->version_3 ? 3 : 2};
    return result;
}
