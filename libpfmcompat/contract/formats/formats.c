/* Lists the sampling formats. */
#include "contract/contract.h"

#include "support/log.h"
#include "support/sys.h"

#include <string.h>

static const struct sample_format *const FORMATS[] = {
    [BUFFER_DEFAULT] = &default_format,
    [BUFFER_MEM] = &mem_format,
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
            return 0;
        return log_error(EINVAL, "the sampling format's argument has %zu bytes, not %lu",
                         FORMATS[i]->arg_size, arg_size);
    }
    if (strncmp(name, "pebs", 4) == 0)
        return log_error(EINVAL,
                         "the sampling format \"%s\" is not supported, as its records are an old "
                         "CPU's own: sample mem-loads or mem-stores with the format \"mem\"",
                         name);
    return log_error(EINVAL, "there is no sampling format \"%s\": use \"default\" or \"mem\"",
                     name);
}
