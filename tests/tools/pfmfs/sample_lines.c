/* The text of a sample with what only a hardware PMU gives. */
#include "files/files.h"
#include "support.h"

#include <stdio.h>
#include <string.h>

CASE(memory_levels_are_spelled_as_pfmreport_spells_them)
{
    static const char *const NAMES[] = {"-",          "l1",          "l2",          "l3",
                                        "l4",         "fill-buffer", "other-cache", "ram",
                                        "persistent", "io",          "uncached",    "-"};
    const pfm_dfl_smpl_hdr_t header = {.hdr_entry_extra = sizeof(pfmc_mem_entry_t) - ENTRY_SIZE};

    for (size_t level = 0; level < COUNT_OF(NAMES); level++) {
        const pfmc_mem_entry_t entry = {.operation = PFMC_MEM_OP_LOAD, .level = (uint8_t)level};
        pfmc_iter_t entries = pfmc_iter_drained(&header, &entry, sizeof(entry));
        char line[LINE_SIZE];
        char expected[32];

        snprintf(expected, sizeof(expected), " load %s -\n", NAMES[level]);
        assert_true(line_of_next_entry(&entries, line));
        assert_true(strstr(line, expected) != NULL);
    }
}
