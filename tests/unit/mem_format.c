/* The digest of perf_event's data source in a "mem" entry. */
#include "cases.h"
#include "contract/contract.h"

#include <linux/perf_event.h>

#define LOAD    PERF_MEM_S(OP, LOAD)
#define HIT     PERF_MEM_S(LVL, HIT)
#define MISS    PERF_MEM_S(LVL, MISS)
#define NO_IDEA (PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))

struct digest {
    uint64_t source;
    uint8_t operation;
    uint8_t level;
    uint16_t flags;
};

static struct set set;

static void assert_digests(const struct digest *digests, size_t count)
{
    for (const struct digest *due = digests; due < digests + count; due++) {
        pfmc_mem_entry_t entry = {0};

        mem_format.write_entry(&entry, &set, 0, &(struct sample){.data_source = due->source});
        assert_int_equal(entry.source, due->source);
        assert_int_equal(entry.operation, due->operation);
        assert_int_equal(entry.level, due->level);
        assert_int_equal(entry.flags, due->flags);
    }
}

CASE(an_older_pmu_gives_the_level_as_a_bit)
{
    static const struct digest digests[] = {
        {LOAD | HIT | PERF_MEM_S(LVL, L1), PFMC_MEM_OP_LOAD, PFMC_MEM_LEVEL_L1, PFMC_MEM_HIT},
        {LOAD | HIT | PERF_MEM_S(LVL, LFB), PFMC_MEM_OP_LOAD, PFMC_MEM_LEVEL_FILL_BUFFER,
         PFMC_MEM_HIT},
        {LOAD | MISS | PERF_MEM_S(LVL, L3), PFMC_MEM_OP_LOAD, PFMC_MEM_LEVEL_L3, PFMC_MEM_MISS},
        {PERF_MEM_S(LVL, LOC_RAM), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_RAM, 0},
        {PERF_MEM_S(LVL, REM_RAM2), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_RAM, PFMC_MEM_REMOTE},
        {PERF_MEM_S(LVL, REM_CCE1), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_OTHER_CACHE,
         PFMC_MEM_REMOTE},
        {PERF_MEM_S(LVL, IO), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_IO, 0},
        {PERF_MEM_S(LVL, UNC) | PERF_MEM_S(LVLNUM, NA), PFMC_MEM_OP_UNKNOWN,
         PFMC_MEM_LEVEL_UNCACHED, 0},
    };
    assert_digests(digests, COUNT_OF(digests));
}

CASE(a_newer_pmu_gives_the_level_as_a_number_which_wins)
{
    static const struct digest digests[] = {
        {LOAD | HIT | PERF_MEM_S(LVLNUM, L4), PFMC_MEM_OP_LOAD, PFMC_MEM_LEVEL_L4, PFMC_MEM_HIT},
        {PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVLNUM, ANY_CACHE), PFMC_MEM_OP_UNKNOWN,
         PFMC_MEM_LEVEL_OTHER_CACHE, 0},
        {PERF_MEM_S(LVLNUM, LFB), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_FILL_BUFFER, 0},
        {PERF_MEM_S(LVLNUM, RAM), PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_RAM, 0},
        {PERF_MEM_S(LVLNUM, PMEM) | PERF_MEM_S(REMOTE, REMOTE), PFMC_MEM_OP_UNKNOWN,
         PFMC_MEM_LEVEL_PERSISTENT, PFMC_MEM_REMOTE},
    };
    assert_digests(digests, COUNT_OF(digests));
}

CASE(operations_and_flags_are_digested_and_nothing_is_made_up)
{
    static const struct digest digests[] = {
        {PERF_MEM_S(OP, STORE) | PERF_MEM_S(LOCK, LOCKED), PFMC_MEM_OP_STORE,
         PFMC_MEM_LEVEL_UNKNOWN, PFMC_MEM_LOCKED},
        {PERF_MEM_S(OP, PFETCH) | PERF_MEM_S(TLB, MISS), PFMC_MEM_OP_PREFETCH,
         PFMC_MEM_LEVEL_UNKNOWN, PFMC_MEM_TLB_MISS},
        {PERF_MEM_S(OP, EXEC) | PERF_MEM_S(TLB, HIT), PFMC_MEM_OP_EXECUTE, PFMC_MEM_LEVEL_UNKNOWN,
         0},
        {LOAD | PERF_MEM_S(SNOOP, HITM), PFMC_MEM_OP_LOAD, PFMC_MEM_LEVEL_UNKNOWN,
         PFMC_MEM_MODIFIED},
        {NO_IDEA, PFMC_MEM_OP_UNKNOWN, PFMC_MEM_LEVEL_UNKNOWN, 0},
    };
    assert_digests(digests, COUNT_OF(digests));
}
