#include "calls/pointers.h"

#include <linux/futex.h>

/* No machine has smaller pages. */
#define PROBE_STEP 4096

THREAD_LOCAL uint64_t pointers_checked[CHECKED_RANGES];

/* Containers often forbid process_vm_readv, but never these two. */

static bool can_read(uint64_t word)
{
    /* The kernel reads the mask before it rejects the operation. */
    return SYS(rt_sigprocmask, -1L, word, NULL, sizeof(uint64_t)) == -EINVAL;
}

static bool can_write(uint64_t word)
{
    static int nobody_waits;

    /* Atomically adds 0. */
    return SYS(futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0L, 0L, word,
               (long)FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff)) >= 0;
}

bool pointers_probe(uint64_t address, size_t size, bool for_writing)
{
    const uint64_t key = pointers_key(address, size, for_writing);
    const int saved_errno = errno;
    bool allowed = address != 0 && address + size >= address;

    for (uint64_t word = address & ~UINT64_C(7); allowed && word < address + size;
         word = (word | (PROBE_STEP - 1)) + 1)
        allowed = for_writing ? can_write(word) : can_read(word);
    if (allowed)
        *pointers_slot(key) = key;
    errno = saved_errno;
    return allowed;
}
