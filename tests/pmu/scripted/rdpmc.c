/* The scripted counters, as rdpmc sees them. */
#include "state.h"
#include "trap.h"

#include <unistd.h>

#define STRANGERS_COUNT UINT64_C(0x5a5a5a5a5a)

static void (*during_read)(void);
static _Atomic unsigned reads;

static uint64_t counter_value(uint32_t slot)
{
    const sigset_t mask = script_lock();
    uint64_t value = STRANGERS_COUNT;

    FOR_EACH_EVENT (event)
        if (event->tid == gettid() && event->page != NULL && event->page->index == slot + 1)
            value = event->count - (uint64_t)event->page->offset;
    script_unlock(&mask);
    reads++;
    if (during_read != NULL)
        during_read();
    return value & ((UINT64_C(1) << COUNTER_WIDTH) - 1);
}

void scripted_serve_rdpmc(void (*during)(void))
{
    scripted_set_file(script.machine.core_types > 1 ? "cpu_core/rdpmc" : "cpu/rdpmc", "1");
    during_read = during;
    trap_rdpmc(counter_value);
}

unsigned scripted_rdpmc_count(void)
{
    return reads;
}
