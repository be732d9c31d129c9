/* Finds this process's contexts. The table is global, since perfmon2 names a context by a number.
 */
#include "contract/contract.h"

#include "support/log.h"
#include "support/sys.h"

#include <stdatomic.h>
#include <string.h>

#define CHUNK_SIZE 256
#define BUCKETS    4096

/* Chunks are never unmapped: readers without the lock may hold any context, however old. */
static struct context *_Atomic chunks[(1 << CONTEXT_SLOT_BITS) / CHUNK_SIZE];
static uint32_t slots_made;
static uint64_t generation;
static atomic_size_t count;
static _Atomic pid_t process;
static struct list spare;
static struct list by_inode[BUCKETS];
static struct list by_target[BUCKETS];
static struct list by_process[BUCKETS];

uint8_t pmd_slots[REGMASK_BITS];

void table_prepare(void)
{
    uint8_t slot = 0;

    FOR_EACH_BIT (pmd, pmu_registers()->pmds | pmu_registers()->ibs_controls)
        pmd_slots[pmd] = slot++;
}

static struct context *context_at(uint64_t id_or_slot)
{
    const size_t slot = id_or_slot % (1 << CONTEXT_SLOT_BITS);
    struct context *chunk = atomic_load_explicit(&chunks[slot / CHUNK_SIZE], memory_order_acquire);

    return chunk != NULL ? &chunk[slot % CHUNK_SIZE] : NULL;
}

static struct context *spare_context(void)
{
    if (spare.first != NULL) {
        struct context *context = OWNER_OF(spare.first, struct context, by_inode);
        list_remove(&context->by_inode);
        return context;
    }
    if (slots_made == 1 << CONTEXT_SLOT_BITS)
        return NULL;
    if (slots_made % CHUNK_SIZE == 0)
        chunks[slots_made / CHUNK_SIZE] = sys_map_memory(CHUNK_SIZE * sizeof(struct context));

    struct context *context = context_at(slots_made);
    if (context != NULL)
        context->slot = slots_made++;
    return context;
}

struct context *table_take(uint64_t inode)
{
    struct context *context = spare_context();
    if (context == NULL) {
        log_error(ENOMEM, "there is no memory for another context: close some, or raise ulimit -v");
        return NULL;
    }

    const size_t kept = offsetof(struct context, flags);
    memset((char *)context + kept, 0, sizeof(*context) - kept);
    context->inode = inode;
    context->id = ++generation << CONTEXT_SLOT_BITS | context->slot;
    list_add(&by_inode[inode % BUCKETS], &context->by_inode);
    count++;
    return context;
}

void table_give(struct context *context, bool may_be_reused)
{
    context->id = 0;
    list_remove(&context->by_inode);
    if (may_be_reused)
        list_add(&spare, &context->by_inode);
    count--;
}

void table_forget_all(void)
{
    spare = (struct list){NULL};
    for (uint32_t slot = 0; slot < slots_made; slot++) {
        struct context *context = &chunks[slot / CHUNK_SIZE][slot % CHUNK_SIZE];
        context->id = 0;
        context->by_inode = (struct link){NULL, NULL};
        list_add(&spare, &context->by_inode);
    }
    memset(by_inode, 0, sizeof(by_inode));
    memset(by_target, 0, sizeof(by_target));
    memset(by_process, 0, sizeof(by_process));
    count = 0;
}

void table_set_process(pid_t pid)
{
    process = pid;
}

pid_t table_process(void)
{
    return process;
}

size_t table_count(void)
{
    return count;
}

struct context *table_find_id(context_id id)
{
    struct context *context = context_at(id);

    return context != NULL && id != 0 && context->id == id ? context : NULL;
}

struct context *table_find_inode(uint64_t inode)
{
    FOR_EACH_LINK (link, &by_inode[inode % BUCKETS]) {
        struct context *context = OWNER_OF(link, struct context, by_inode);
        if (context->inode == inode)
            return context;
    }
    return NULL;
}

struct list *table_on_target(pid_t tid, int cpu)
{
    return &by_target[(unsigned)(tid - cpu) % BUCKETS];
}

struct list *table_on_process(pid_t pid)
{
    return &by_process[(unsigned)pid % BUCKETS];
}

void table_for_each(void (*visit)(struct context *context))
{
    for (uint32_t slot = 0; slot < slots_made; slot++) {
        struct context *context = context_at(slot);
        if (context->id != 0)
            visit(context);
    }
}
