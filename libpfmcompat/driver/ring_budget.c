#include "engine/ring_share.h"

#include "engine/counting.h"
#include "engine/group.h"
#include "engine/table.h"
#include "engine/target.h"
#include "support/sys.h"

#define SMALLEST_RING ((size_t)16 << 10)
#define LARGEST_RING  ((size_t)8 << 20)
/* A record is about this many times an entry. A ring that holds a full buffer can lose nothing. */
#define RECORD_RATIO 3
#define SHRINK_RATIO 4

size_t ring_share_wanted(const struct buffer_request *request)
{
    size_t size = SMALLEST_RING > sys_page_size() ? SMALLEST_RING : sys_page_size();

    while (size < LARGEST_RING && size / RECORD_RATIO < request->size)
        size *= 2;
    return size;
}

static struct context *largest;

/* A context that blocks could miss the sample that stops its target. */
static void compare_ring(struct context *context)
{
    const size_t size = context->target.ring.size;

    if (size > sys_page_size() && !has_flag(context, PFM_FL_NOTIFY_BLOCK) &&
        (largest == NULL || size > largest->target.ring.size))
        largest = context;
}

/* Its events count on meanwhile, and a sample that finds no ring is counted as lost. */
static void shrink_ring(struct context *context)
{
    const size_t size = context->target.ring.size / SHRINK_RATIO;
    context_enter(context);
    counting_take_samples(context);
    if (target_map(context, size > sys_page_size() ? size : sys_page_size(), 0) < 0 ||
        (context->enabled != NULL &&
         group_direct_samples(context->enabled->group, &context->target) < 0))
        counting_turn_off(context);
    context->may_have_lost = context->running != NULL;
    context_leave(context);
}

/* Short of locked memory, contexts share it: a small ring would lose samples beside a large one. */
static int map_fair_share(struct context *context, size_t wanted)
{
    int result = target_map(context, wanted, wanted);

    while (result == -EPERM || result == -ENOMEM) {
        largest = NULL;
        table_for_each(compare_ring);

        struct context *other = largest;
        if (other == NULL || result == -ENOMEM)
            return target_map(context, wanted, 0);
        result = target_map(context, wanted, other->target.ring.size / SHRINK_RATIO);
        if (result == -EPERM)
            shrink_ring(other);
    }
    return result;
}

int ring_share_map(struct context *context)
{
    struct target *target = &context->target;
    const size_t wanted = ring_share_wanted(&context->buffer.request);
    const bool suits = target->ring_wanted >= wanted && target_is_watched_fitly(context);

    if (target->ring.size != 0 && (suits || context->enabled != NULL))
        return 0;

    int result = map_fair_share(context, wanted);
    if (result == 0) {
        target->ring_wanted = wanted;
        return 0;
    }
    result = target_refuse_mapping(-result);
    target_watch(context);
    return result;
}
