#include "probe.h"

int middle_create(pfarg_ctx_t *context, const char *format, void *argument, size_t size)
{
    return pfm_create_context(context, format, argument, size);
}
