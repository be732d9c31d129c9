/* Lists the sampling formats. */
#include "contract/contract.h"

#include "support/log.h"
#include "support/sys.h"

#include <string.h>

static const struct sample_format *const FORMATS[] = {
    [BUFFER_DEFAULT] = &default_format,
    [BUFFER_MEM] = &mem_format,
    [BUFFER_PEBS] = &pebs_format,
    [BUFFER_PEBS_CORE] = &pebs_core_format,
};

const struct sample_format *formats_find(uint32_t number)
{
    return number < COUNT_OF(FORMATS) ? FORMATS[number] : NULL;
}

int formats_check(const char *name, uint64_t arg_size, enum buffer_format *number)
{
    for (unsigned i = BUFFER_NONE + 1; i < COUNT_OF(FORMATS); i++) {
        if (strcmp(name, FORMATS[i]->name) != 0)
            continue;
        *number = (enum buffer_format)i;
        if (arg_size == FORMATS[i]->arg_size || arg_size == UINT64_MAX)
            return (int)FORMATS[i]->arg_size;
        return log_error(EINVAL,
                         "the argument of the sampling format \"%s\" has %zu bytes, not %lu", name,
                         FORMATS[i]->arg_size, arg_size);
    }
    if (strncmp(name, "pebs", 4) == 0 && strstr(name, "p4") != NULL)
        return log_error(EINVAL,
                         "the sampling format \"%s\" is not supported, since no model is a Pentium "
                         "4: use \"pebs\"",
                         name);
    return log_error(
        EINVAL,
        "there is no sampling format \"%s\": use \"default\", \"mem\", \"pebs\" or \"pebs_core\"",
        name);
}
