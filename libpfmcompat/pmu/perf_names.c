/* The events that perf names on every machine. */
#include "pmu/tables.h"
#include "support/sys.h"

#include <linux/perf_event.h>

// clang-format off
#define NAME(kind, text, alias, config, about) \
    {{.name = (text), .description = (about), .code = (config)}, alias, PERF_NAME_##kind}
#define SOFTWARE(kind, text, alias, config, about) NAME(kind, text, alias, PERF_COUNT_SW_##config, about)
#define HARDWARE(text, alias, config, about) NAME(HARDWARE, text, alias, PERF_COUNT_HW_##config, about)
#define CACHE(text, cache, operation, result, about) \
    NAME(CACHE, text, NULL, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
         PERF_COUNT_HW_CACHE_RESULT_##result << 16, about)
#define READS(text, cache, what) \
    CACHE(text "-loads", cache, READ, ACCESS, "Reads of " what), \
    CACHE(text "-load-misses", cache, READ, MISS, "Reads that missed " what)
#define WRITES(text, cache, what) \
    CACHE(text "-stores", cache, WRITE, ACCESS, "Writes to " what), \
    CACHE(text "-store-misses", cache, WRITE, MISS, "Writes that missed " what)

const struct perf_name PERF_NAMES[] = {
    SOFTWARE(CLOCK, "task-clock", NULL, TASK_CLOCK, "Nanoseconds that the thread spends on a CPU"),
    SOFTWARE(CLOCK, "cpu-clock", NULL, CPU_CLOCK, "Nanoseconds on a CPU, by that CPU's clock"),
    SOFTWARE(SOFTWARE, "page-faults", "faults", PAGE_FAULTS, "Page faults"),
    SOFTWARE(SOFTWARE, "minor-faults", NULL, PAGE_FAULTS_MIN, "Page faults served from memory"),
    SOFTWARE(SOFTWARE, "major-faults", NULL, PAGE_FAULTS_MAJ, "Page faults that waited for storage"),
    SOFTWARE(SOFTWARE, "alignment-faults", NULL, ALIGNMENT_FAULTS, "Unaligned accesses that the kernel completed"),
    SOFTWARE(SOFTWARE, "emulation-faults", NULL, EMULATION_FAULTS, "Instructions that the kernel emulated"),
    SOFTWARE(IN_KERNEL, "context-switches", "cs", CONTEXT_SWITCHES, "Context switches"),
    SOFTWARE(IN_KERNEL, "cpu-migrations", "migrations", CPU_MIGRATIONS, "Moves to another CPU"),
    HARDWARE("cycles", "cpu-cycles", CPU_CYCLES, "Core cycles"),
    HARDWARE("instructions", NULL, INSTRUCTIONS, "Retired instructions"),
    HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "Retired branches"),
    HARDWARE("branch-misses", NULL, BRANCH_MISSES, "Mispredicted branches"),
    HARDWARE("cache-references", NULL, CACHE_REFERENCES, "Requests to a cache of the kernel's choice"),
    HARDWARE("cache-misses", NULL, CACHE_MISSES, "Misses in a cache of the kernel's choice"),
    HARDWARE("bus-cycles", NULL, BUS_CYCLES, "Cycles of the bus or base clock"),
    HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES, "Cycles at the nominal frequency"),
    HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND, "Cycles with nothing to issue"),
    HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND, "Cycles waiting for execution"),
    READS("L1-dcache", L1D, "the L1 data cache"),
    WRITES("L1-dcache", L1D, "the L1 data cache"),
    READS("L1-icache", L1I, "the L1 instruction cache"),
    READS("LLC", LL, "the last-level cache"),
    WRITES("LLC", LL, "the last-level cache"),
    READS("dTLB", DTLB, "the data TLB"),
    WRITES("dTLB", DTLB, "the data TLB"),
    READS("iTLB", ITLB, "the instruction TLB"),
    NAME(MEMORY, "mem-loads", NULL, 0, "Loads, sampled with their address, latency and source"),
    NAME(MEMORY, "mem-stores", NULL, 0, "Stores, sampled with their address"),
};
// clang-format on

const size_t PERF_NAME_COUNT = COUNT_OF(PERF_NAMES);

const struct perf_name *perf_name_find(const char *name, size_t length)
{
    for (const struct perf_name *each = PERF_NAMES; each < PERF_NAMES + PERF_NAME_COUNT; each++)
        if (is_named(each->event.name, name, length) ||
            (each->alias != NULL && is_named(each->alias, name, length)))
            return each;
    return NULL;
}
