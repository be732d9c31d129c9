/* Hands out blocks in powers of two from mapped slabs, and keeps freed blocks for reuse. */
#include "support/slab.h"

#include "support/log.h"
#include "support/sys.h"

#include <string.h>

#define SMALLEST_SHIFT 5
#define LARGEST_SHIFT  15
#define SLAB_SIZE      ((size_t)256 << 10)
#define SLAB_HEADER    64

_Static_assert(SLAB_LARGEST == 1 << LARGEST_SHIFT, "the largest size class");

struct chain {
    struct chain *next;
};

static struct chain *spare_blocks[LARGEST_SHIFT + 1];
static struct chain *slabs;
static size_t slab_used;

static unsigned shift_for(size_t size)
{
    const uint64_t highest = (size - 1) | ((UINT64_C(1) << SMALLEST_SHIFT) - 1);

    return 64 - (unsigned)__builtin_clzll(highest);
}

static void *carve(size_t size)
{
    if (slabs == NULL || slab_used + size > SLAB_SIZE) {
        struct chain *slab = sys_map_memory(SLAB_SIZE);
        if (slab == NULL) {
            log_error(ENOMEM, "there is no memory for a context's state: raise ulimit -v or -d");
            return NULL;
        }
        slab->next = slabs;
        slabs = slab;
        slab_used = SLAB_HEADER;
    }
    /* A thread that counts its own page faults must not see the first touch of a block. */
    sys_populate((char *)slabs + slab_used, size);
    slab_used += size;
    return (char *)slabs + slab_used - size;
}

void *slab_take(size_t size)
{
    const unsigned shift = shift_for(size);
    struct chain *block = spare_blocks[shift];

    if (block == NULL)
        return carve((size_t)1 << shift);
    spare_blocks[shift] = block->next;
    return memset(block, 0, size);
}

void slab_give(void *block, size_t size)
{
    struct chain *given = block;
    if (given == NULL)
        return;

    struct chain **spare = &spare_blocks[shift_for(size)];
    given->next = *spare;
    *spare = given;
}

void slab_trim(void)
{
    if (slabs != NULL && slabs->next != NULL)
        slab_clear();
}

void slab_clear(void)
{
    while (slabs != NULL) {
        const struct chain *slab = slabs;
        slabs = slab->next;
        sys_unmap(slab, SLAB_SIZE);
    }
    memset((void *)spare_blocks, 0, sizeof(spare_blocks));
}
