/*
 * Serves a program's own rdpmc. perf_event cannot put an event on a chosen counter, so the real
 * instruction would read some other event.
 */
#include "calls/rdpmc.h"

#include "engine/engine.h"
#include "support/log.h"
#include "support/sys.h"

#define FIXED_COUNTER   (UINT32_C(1) << 30) /* in ECX, on Intel */
#define FIRST_FIXED_PMD 16
#define COUNTER_MASK    ((UINT64_C(1) << 48) - 1) /* no old PMU had wider counters */

int rdpmc_check_host(void)
{
    static const char SETTINGS[][48] = {"/sys/bus/event_source/devices/cpu/rdpmc",
                                        "/sys/bus/event_source/devices/cpu_core/rdpmc"};
    char text[8];

    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (sys_read_text(SETTINGS[i], text, sizeof(text)) > 0 && text[0] == '2')
            return log_error(EPERM,
                             "this program has an rdpmc instruction, which would read the wrong "
                             "counter while %s is 2: set that to 1",
                             SETTINGS[i]);
    return 0;
}

int rdpmc_read(const struct caller *caller, int cpu, uint32_t counter, uint64_t *value)
{
    const context_id id = engine_find_loaded(caller->tid, cpu);
    const uint32_t index = counter & ~FIXED_COUNTER;
    pfarg_pmd_t pmd = {.reg_num = (uint16_t)(index + (index != counter ? FIRST_FIXED_PMD : 0))};
    struct context_status status;

    if (id == 0)
        return log_error(EBADF, "rdpmc by thread %d has no context: load one first", caller->tid);

    int64_t result = engine_call(
        id, caller, &(struct call){.op = CALL_STATUS, .data = &status, .size = sizeof(status)});
    if (result < 0)
        return (int)result;
    if (index >= FIRST_FIXED_PMD || (status.available_pmds >> pmd.reg_num & 1) == 0)
        return log_error(EINVAL, "rdpmc asks for counter 0x%x, which this PMU model lacks",
                         counter);

    pmd.reg_set = status.active_set;
    result = engine_call(
        id, caller,
        &(struct call){
            .op = CALL_READ_PMDS, .arg = sizeof(pmd), .data = &pmd, .size = sizeof(pmd)});
    *value = pmd.reg_value & COUNTER_MASK;
    return result < 0 ? (int)result : 0;
}
