/*
 * The calls by which a thread reads, stops and starts its own counters. They go through the
 * snapshot, with no lock and at most one system call, and ask the engine only if that fails.
 */
#include "calls/fastpath.h"

#define TRUSTED_BITS 4

/* Vectors that this thread has found writable: an address above 16 bits of size, in one word. */
static THREAD_LOCAL _Atomic uint64_t trusted_vectors[1 << TRUSTED_BITS];

/* A read's vector. Version 3 has elements of pfarg_pmr_t, which is how a pfarg_pmd_t begins. */
struct vector {
    char *start;
    uint64_t size;
    size_t element_size;
};

static ALWAYS_INLINE _Atomic uint64_t *trust_in(struct vector vector)
{
    return &trusted_vectors[(uint32_t)(uintptr_t)vector.start * 0x9e3779b1U >> (32 - TRUSTED_BITS)];
}

static ALWAYS_INLINE bool is_trusted(struct vector vector)
{
    const uint64_t trusted = atomic_load_explicit(trust_in(vector), memory_order_relaxed);

    return LIKELY(trusted >> 16 == (uintptr_t)vector.start) &&
           LIKELY(vector.size - 1 < (uint16_t)trusted);
}

static bool probe(struct vector vector)
{
    const uint64_t address = (uintptr_t)vector.start;

    if (vector.size - 1 >= ARG_MEM_MAX || !pointers_allow(address, (size_t)vector.size, true))
        return false;
    if (address >> 48 == 0)
        atomic_store_explicit(trust_in(vector), address << 16 | vector.size, memory_order_relaxed);
    return true;
}

static ALWAYS_INLINE void fill(void *element, size_t size, const struct snapshot_counter *counter,
                               uint64_t count)
{
    pfarg_pmd_t *pmd = element;

    if (size == sizeof(pfarg_pmr_t)) {
        ((pfarg_pmr_t *)element)->reg_value = counter->offset + count;
        return;
    }
    pmd->reg_value = counter->offset + count;
    pmd->reg_last_reset_val = counter->last_reset;
    pmd->reg_ovfl_switch_cnt = counter->switch_left;
}

static ALWAYS_INLINE bool read_pages(const struct snapshot *snapshot,
                                     const struct accumulator *accumulator, struct vector vector)
{
    const uint64_t *net = accumulator->net.counts;
    char *element = vector.start;

    if (UNLIKELY(!accumulator->started) ||
        UNLIKELY(user_read_time_missed(snapshot->pages[0]) > snapshot->time_missed))
        return false;
    do {
        const uint32_t pmd = snapshot_register(snapshot, element);
        if (UNLIKELY(pmd >= REGMASK_BITS))
            return false;

        const struct snapshot_counter *counter = snapshot->by_pmd[pmd];
        uint64_t count;
        if (UNLIKELY(!user_read_count(counter->page, &count)))
            return false;
        fill(element, vector.element_size, counter, net[counter->place] + count);
    } while ((element += vector.element_size) < vector.start + vector.size);
    return true;
}

static bool read_group(struct snapshot *snapshot, const struct accumulator *accumulator,
                       struct vector vector)
{
    struct group_reading reading = {0};

    if (accumulator->started && !ask_kernel(snapshot, &reading))
        return false;
    for (size_t at = 0; at < vector.size; at += vector.element_size) {
        const uint32_t pmd = snapshot_register(snapshot, vector.start + at);
        if (pmd >= REGMASK_BITS)
            return false;

        const struct snapshot_counter *counter = snapshot->by_pmd[pmd];
        const size_t place = counter->place;
        if (place == SNAPSHOT_UNREADABLE)
            return false;
        fill(vector.start + at, vector.element_size, counter,
             place == SNAPSHOT_STILL ? 0 : accumulator->net.counts[place] + reading.counts[place]);
    }
    return true;
}

/* A failure may leave anything in the vector's result fields. */
static ALWAYS_INLINE bool read_vector(int fd, struct vector vector, bool may_use_kernel)
{
    unsigned long sequence;
    struct snapshot *snapshot = fastpath_find(fd, 0, &sequence);

    if (snapshot == NULL || !(is_trusted(vector) || (may_use_kernel && probe(vector))))
        return false;

    const struct accumulator *accumulator = accumulator_of(snapshot, sequence);
    snapshot->readers++;
    if (UNLIKELY(snapshot->sequence != sequence) ||
        !(LIKELY(read_pages(snapshot, accumulator, vector)) ||
          (may_use_kernel && read_group(snapshot, accumulator, vector)))) {
        snapshot->readers--;
        return false;
    }
    snapshot->readers--;
    return LIKELY(snapshot->sequence == sequence);
}

static __attribute__((noinline)) bool read_any_vector(int fd, struct vector vector)
{
    return read_vector(fd, vector, true);
}

static ALWAYS_INLINE struct vector vector_of(void *pmds, int count)
{
    return (struct vector){pmds, (uint64_t)(unsigned)count * sizeof(pfarg_pmd_t),
                           sizeof(pfarg_pmd_t)};
}

static ALWAYS_INLINE bool set_started(int fd, bool started, bool may_use_kernel)
{
    unsigned long sequence;
    struct snapshot *snapshot = fastpath_find(fd, SNAPSHOT_OFF | SNAPSHOT_UNLOADED, &sequence);

    if (snapshot == NULL)
        return false;

    const bool is_done = fastpath_begin_change(snapshot, sequence) &&
                         LIKELY(snapshot->may_toggle) &&
                         fastpath_toggle(snapshot, sequence, started, 0, may_use_kernel);
    snapshot->readers--;
    return is_done;
}

static __attribute__((noinline)) bool set_any_started(int fd, bool started)
{
    return set_started(fd, started, true);
}

static bool read_values(int fd, int flags, int type, void *registers, uint64_t size)
{
    const struct vector vector = {registers, size, sizeof(pfarg_pmr_t)};

    return flags == 0 && type == PFM_RW_PMD && size % sizeof(pfarg_pmr_t) == 0 &&
           (read_vector(fd, vector, false) || read_any_vector(fd, vector));
}

static bool set_state(int fd, int flags, int state)
{
    return flags == 0 && (state == PFM_ST_START || state == PFM_ST_STOP) &&
           set_any_started(fd, state == PFM_ST_START);
}

static __attribute__((noinline)) int read_slowly(int fd, pfarg_pmd_t *pmds, int count)
{
    return read_any_vector(fd, vector_of(pmds, count))
               ? 0
               : library_call(ABI_V2, V2_READ_PMDS, ARGS(INT(fd), PTR(pmds), INT(count)), false);
}

/* The first try calls nothing, so it has few registers to save. */
EXPORTED int pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count)
{
    return LIKELY(read_vector(fd, vector_of(pmds, count), false)) ? 0
                                                                  : read_slowly(fd, pmds, count);
}

static __attribute__((noinline)) int start_slowly(int fd, pfarg_start_t *start)
{
    return start == NULL && (reload_start(fd) || set_any_started(fd, true))
               ? 0
               : library_call(ABI_V2, V2_START, ARGS(INT(fd), PTR(start)), false);
}

EXPORTED int pfm_start(int fd, pfarg_start_t *start)
{
    return LIKELY(start == NULL && set_started(fd, true, false)) ? 0 : start_slowly(fd, start);
}

static __attribute__((noinline)) int stop_slowly(int fd)
{
    return set_any_started(fd, false) ? 0 : library_call(ABI_V2, V2_STOP, ARGS(INT(fd)), false);
}

EXPORTED int pfm_stop(int fd)
{
    return LIKELY(set_started(fd, false, false)) ? 0 : stop_slowly(fd);
}

EXPORTED int pfm_read(int fd, int flags, int type, void *registers, size_t size)
{
    return read_values(fd, flags, type, registers, size)
               ? 0
               : library_call(ABI_V3, V3_READ,
                              ARGS(INT(fd), INT(flags), INT(type), PTR(registers), size), false);
}

EXPORTED int pfm_set_state(int fd, int flags, int state)
{
    return set_state(fd, flags, state)
               ? 0
               : library_call(ABI_V3, V3_SET_STATE, ARGS(INT(fd), INT(flags), INT(state)), false);
}

static bool takes_fastpath(enum abi_id abi, unsigned offset,
                           const uint64_t args[FRONTEND_ARGUMENTS])
{
    const int fd = (int)args[0];

    if (abi == ABI_V3 && offset == V3_READ)
        return read_values(fd, (int)args[1], (int)args[2], (void *)args[3], args[4]);
    if (abi == ABI_V3)
        return offset == V3_SET_STATE && set_state(fd, (int)args[1], (int)args[2]);
    if (offset == V2_READ_PMDS) {
        const struct vector vector = vector_of((void *)args[1], (int)args[2]);

        return LIKELY(read_vector(fd, vector, false)) || read_any_vector(fd, vector);
    }
    if (offset == V2_STOP)
        return set_any_started(fd, false);
    if (offset == V2_START)
        return args[1] == 0 && (set_any_started(fd, true) || reload_start(fd));
    return offset != V2_CREATE_CONTEXT && reload_call(offset, args);
}

EXPORTED long pfmc_private_syscall(enum abi_id abi, unsigned offset,
                                   const uint64_t args[FRONTEND_ARGUMENTS])
{
    return takes_fastpath(abi, offset, args) ? 0 : library_call(abi, offset, args, true);
}
