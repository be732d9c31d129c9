/* A saved buffer, as pfmreport reads it. A refusal, which would end that program, returns here. */
#include "fuzz.h"

#include "pfmreport/pfmreport.h"

#include <setjmp.h>

static jmp_buf refused;
static size_t bytes_left;

void fail(int status, const char *format, ...)
{
    (void)status, (void)format;
    longjmp(refused, 1);
}

void *must_have(void *memory)
{
    check(memory != NULL);
    return memory;
}

#include "pfmreport/saved.c" // NOLINT(bugprone-suspicious-include)

void profile_add(struct profile *profile, const pfm_dfl_smpl_entry_t *entry,
                 const pfmc_mem_entry_t *mem)
{
    const size_t size =
        (mem != NULL ? sizeof(*mem) : sizeof(*entry)) + entry->num_pmds * sizeof(uint64_t);
    const volatile char *bytes = (const char *)entry;

    (void)profile;
    check(size <= bytes_left);
    bytes_left -= size;
    (void)bytes[size - 1];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct source input;

    bytes_left = size;
    input = (struct source){.path = "input", .file = fmemopen((void *)data, size, "r")};
    check(input.file != NULL);
    if (setjmp(refused) == 0)
        saved_read(&input, &(struct profile){0});
    free(input.bytes);
    fclose(input.file);
    return 0;
}
