/* What all contexts hold together, as /sys/kernel/perfmon shows it. */
#include "engine/buffer.h"
#include "engine/table.h"
#include "support/lock.h"

static struct engine_usage usage;

static void add_to_usage(struct context *context)
{
    if (context->state == CONTEXT_UNLOADED)
        return;
    if (context->target.cpu >= 0)
        usage.cpu_contexts++;
    else
        usage.thread_contexts++;
}

struct engine_usage engine_usage(void)
{
    sigset_t mask;

    engine_lock(&mask);
    usage = (struct engine_usage){.buffer_bytes = buffer_bytes_in_use()};
    table_for_each(add_to_usage);
    const struct engine_usage result = usage;
    engine_unlock(&mask);
    return result;
}
