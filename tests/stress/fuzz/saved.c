/* A saved buffer, as pfmreport reads it. A refusal, which would end that program, returns here. */
#include "fuzz.h"

#include "common/message.h"
#include "saved.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf refused;
static void *unfreed;

void fail(int status, const char *format, ...)
{
    (void)status, (void)format;
    longjmp(refused, 1);
}

void *must_have(void *memory)
{
    check(memory != NULL);
    return unfreed = memory;
}

static void release(void *memory)
{
    unfreed = NULL;
    free(memory);
}

#define free release
#include "pfmreport/saved.c" // NOLINT(bugprone-suspicious-include)

static void visit(const pfm_dfl_smpl_entry_t *entry, const pfmc_mem_entry_t *mem, void *bytes_left)
{
    const size_t size =
        (mem != NULL ? sizeof(*mem) : sizeof(*entry)) + entry->num_pmds * sizeof(uint64_t);
    const volatile char *bytes = (const char *)entry;

    check(size <= *(size_t *)bytes_left);
    *(size_t *)bytes_left -= size;
    (void)bytes[size - 1];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static size_t bytes_left;
    FILE *const real_input = stdin;

    bytes_left = size;
    stdin = fmemopen((void *)data, size, "r");
    check(stdin != NULL);
    if (setjmp(refused) == 0)
        saved_read("-", visit, &bytes_left);
    release(unfreed);
    fclose(stdin);
    stdin = real_input;
    return 0;
}
