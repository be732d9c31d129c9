#include "calls/quick_read.h"

#include "calls/pointers.h"
#include "calls/process.h"
#include "engine/quick_view.h"
#include "kernel/ring.h"
#include "kernel/user_read.h"
#include "support/bits.h"

static inline bool is_unchanged(const struct quick_view *view, unsigned sequence)
{
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&view->sequence, memory_order_relaxed) == sequence;
}

static inline const struct quick_counter *counter_for(const struct quick_view *view,
                                                      const pfarg_pmd_t *pmd)
{
    return pmd->reg_set == view->set && has_bit(view->readable, pmd->reg_num)
               ? &view->counters[pmd_slots[pmd->reg_num]]
               : NULL;
}

static inline void fill(pfarg_pmd_t *pmd, const struct quick_counter *counter, uint64_t count)
{
    pmd->reg_value = counter->offset + count;
    pmd->reg_last_reset_val = counter->last_reset;
    pmd->reg_ovfl_switch_cnt = counter->switch_left;
}

/* An event that waits for a counter can be read only once the user knows that it does. */
static __attribute__((noinline)) bool read_waiting(const struct quick_view *view,
                                                   const struct perf_event_mmap_page *page,
                                                   uint64_t *count)
{
    struct user_times times;

    return view->time_missed == UINT64_MAX && user_read_timed(page, count, &times);
}

static inline bool read_pages(const struct quick_view *view, pfarg_pmd_t *pmds, int count)
{
    for (pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        const struct quick_counter *counter = counter_for(view, pmd);
        if (counter == NULL)
            return false;

        const struct perf_event_mmap_page *page = counter->page;
        uint64_t value = 0;
        if (page != NULL && !user_read_count(page, &value) && !read_waiting(view, page, &value))
            return false;
        fill(pmd, counter, value);
    }
    return true;
}

static __attribute__((noinline)) bool read_group(const struct quick_view *view, pfarg_pmd_t *pmds,
                                                 int count)
{
    struct group_reading reading;
    const int leader = view->leader;

    reading.members = 0;
    if (leader >= 0) {
        const int saved_errno = errno;
        const ssize_t size = kernel->read(leader, &reading, sizeof(reading));
        errno = saved_errno;
        if (size <= 0 || reading.enabled - reading.running > view->time_missed)
            return false;
    }
    for (pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        const struct quick_counter *counter = counter_for(view, pmd);
        const int place = counter != NULL ? counter->place : -1;
        if (counter == NULL || place >= (int)reading.members)
            return false;
        fill(pmd, counter, place >= 0 ? reading.counts[place] : 0);
    }
    return true;
}

bool quick_read(int fd, pfarg_pmd_t *pmds, int count)
{
    const context_id id = process_cached_context(fd);
    if (id == 0 || (unsigned)count - 1 >= ARG_MEM_MAX / sizeof(*pmds))
        return false;

    struct quick_view *view = engine_quick_view(id);
    if (view->id != id || view->tid != process_tid ||
        !pointers_allow((uintptr_t)pmds, (size_t)count * sizeof(*pmds), true))
        return false;

    view->readers++;
    const unsigned sequence = view->sequence;
    const struct perf_event_mmap_page *leader_page = view->leader_page;
    bool is_read = false;
    if (sequence % 2 == 0 && view->id == id && view->tid == process_tid) {
        is_read = leader_page != NULL && read_pages(view, pmds, count)
                      ? view->leader < 0 || user_read_time_missed(leader_page) <= view->time_missed
                      : read_group(view, pmds, count);
        is_read = is_read && is_unchanged(view, sequence);
    }
    view->readers--;
    return is_read;
}
