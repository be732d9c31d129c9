/* The "mem" format: the default format's entry, then the data's address, latency and source. */
#include "contract/contract.h"

#include <linux/perf_event.h>

/* PERF_MEM_LVLNUM_*, of which older kernel headers lack several. */
static const uint8_t LEVEL_BY_NUMBER[16] = {
    [0x1] = PFMC_MEM_LEVEL_L1,          [0x2] = PFMC_MEM_LEVEL_L2,
    [0x3] = PFMC_MEM_LEVEL_L3,          [0x4] = PFMC_MEM_LEVEL_L4,
    [0x5] = PFMC_MEM_LEVEL_FILL_BUFFER, [0x6] = PFMC_MEM_LEVEL_OTHER_CACHE,
    [0x8] = PFMC_MEM_LEVEL_UNCACHED,    [0x9] = PFMC_MEM_LEVEL_RAM,
    [0xa] = PFMC_MEM_LEVEL_IO,          [0xb] = PFMC_MEM_LEVEL_OTHER_CACHE,
    [0xc] = PFMC_MEM_LEVEL_FILL_BUFFER, [0xd] = PFMC_MEM_LEVEL_RAM,
    [0xe] = PFMC_MEM_LEVEL_PERSISTENT,
};

#define REMOTE_RAM   (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)
#define REMOTE_CACHE (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)

struct mapping {
    uint16_t bits;
    uint8_t value;
};

static const struct mapping LEVEL_BY_BITS[] = {
    {PERF_MEM_LVL_L1, PFMC_MEM_LEVEL_L1},
    {PERF_MEM_LVL_LFB, PFMC_MEM_LEVEL_FILL_BUFFER},
    {PERF_MEM_LVL_L2, PFMC_MEM_LEVEL_L2},
    {PERF_MEM_LVL_L3, PFMC_MEM_LEVEL_L3},
    {PERF_MEM_LVL_LOC_RAM | REMOTE_RAM, PFMC_MEM_LEVEL_RAM},
    {REMOTE_CACHE, PFMC_MEM_LEVEL_OTHER_CACHE},
    {PERF_MEM_LVL_IO, PFMC_MEM_LEVEL_IO},
    {PERF_MEM_LVL_UNC, PFMC_MEM_LEVEL_UNCACHED},
    {0, PFMC_MEM_LEVEL_UNKNOWN},
};

static const struct mapping OPERATIONS[] = {
    {PERF_MEM_OP_LOAD, PFMC_MEM_OP_LOAD},
    {PERF_MEM_OP_STORE, PFMC_MEM_OP_STORE},
    {PERF_MEM_OP_PFETCH, PFMC_MEM_OP_PREFETCH},
    {PERF_MEM_OP_EXEC, PFMC_MEM_OP_EXECUTE},
    {0, PFMC_MEM_OP_UNKNOWN},
};

static uint8_t first_match(const struct mapping *mappings, unsigned bits)
{
    while (mappings->bits != 0 && (mappings->bits & bits) == 0)
        mappings++;
    return mappings->value;
}

static unsigned flag_if(unsigned bits, unsigned flag)
{
    return bits != 0 ? flag : 0;
}

void mem_format_digest(uint64_t data_source, pfmc_mem_entry_t *entry)
{
    const union perf_mem_data_src source = {.val = data_source};
    const unsigned levels = source.mem_lvl;
    const uint8_t level = LEVEL_BY_NUMBER[source.mem_lvl_num];

    entry->operation = first_match(OPERATIONS, source.mem_op);
    entry->level = level != PFMC_MEM_LEVEL_UNKNOWN ? level : first_match(LEVEL_BY_BITS, levels);
    entry->flags = (uint16_t)(flag_if(levels & PERF_MEM_LVL_HIT, PFMC_MEM_HIT) |
                              flag_if(levels & PERF_MEM_LVL_MISS, PFMC_MEM_MISS) |
                              flag_if(levels & (REMOTE_RAM | REMOTE_CACHE), PFMC_MEM_REMOTE) |
                              flag_if(source.mem_remote, PFMC_MEM_REMOTE) |
                              flag_if(source.mem_dtlb & PERF_MEM_TLB_MISS, PFMC_MEM_TLB_MISS) |
                              flag_if(source.mem_lock & PERF_MEM_LOCK_LOCKED, PFMC_MEM_LOCKED) |
                              flag_if(source.mem_snoop & PERF_MEM_SNOOP_HITM, PFMC_MEM_MODIFIED));
}

static void write_entry(void *at, struct set *set, unsigned pmd, const struct sample *sample)
{
    pfmc_mem_entry_t *entry = at;

    default_format_write(entry, sizeof(*entry), set, pmd, sample);
    entry->address = sample->address;
    entry->source = sample->data_source;
    entry->latency = sample->latency;
    mem_format_digest(sample->data_source, entry);
}

const struct sample_format mem_format = {
    .name = PFMC_MEM_SMPL_NAME,
    .arg_size = sizeof(pfm_dfl_smpl_arg_t),
    .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
    .header_size = sizeof(pfm_dfl_smpl_hdr_t),
    .entry_size = sizeof(pfmc_mem_entry_t),
    .read_argument = default_format_read_argument,
    .write_header = default_format_write_header,
    .write_entry = write_entry,
};
