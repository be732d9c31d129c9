/*
 * Samples the data addresses that this thread touches.
 *
 *     mem [EVENT]        page-faults (the default) works everywhere; mem-loads needs PEBS or IBS
 */
#include "common.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PERIOD     101
#define TABLE_SIZE (8 << 20)

int main(int argc, char **argv)
{
    const int fd = create_context(0, PFMC_MEM_SMPL_NAME, 1 << 20);
    const volatile char *table = new_pages(TABLE_SIZE);

    program(fd, argc > 1 ? argv[1] : "page-faults", PERIOD);
    load_and_start(fd, gettid());
    for (size_t i = 0; i < TABLE_SIZE; i += 1000)
        (void)table[i];
    check(pfm_stop(fd));

    pfmc_iter_t it = pfmc_iter_buffer(pfmc_buffer(fd));
    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL;) {
        const pfmc_mem_entry_t *sample = (const pfmc_mem_entry_t *)entry;
        const uint64_t index = sample->address - (uintptr_t)table;

        if (index < TABLE_SIZE)
            printf("%#" PRIx64 " touched table[%" PRIu64 "]: level %u, latency %" PRIu32 "\n",
                   entry->ip, index, sample->level, sample->latency);
    }
    close(fd);
    return EXIT_SUCCESS;
}
