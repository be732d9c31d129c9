/* The calls of pfmcompat.h that act on a context. */
#include "calls/invocation.h"
#include "calls/library.h"
#include "support/log.h"

/* Room for entries that arrive during a drain, and for at least one entry of any size. */
#define DRAIN_MARGIN 4096

static int64_t make(const char *name, int64_t (*body)(const struct invocation *),
                    const uint64_t *args)
{
    const int saved_errno = errno;
    struct frontend frontend = library_frontend();

    return library_return(invocation_make(&(struct entry_point){name, body, {0}}, &frontend, args),
                          saved_errno);
}

static int64_t reset(const struct invocation *invocation)
{
    return invocation_call(invocation,
                           &(struct call){.op = CALL_RESET, .arg = invocation->args[1]});
}

EXPORTED int pfmc_reset(int fd, unsigned what)
{
    return (int)make("pfmc_reset", reset, (uint64_t[]){(uint64_t)fd, what});
}

/* The check makes the destination resident, so that the engine does not wait for it. */
static int64_t drain(const struct invocation *invocation)
{
    const uint64_t to = invocation->args[1];
    size_t size = invocation->args[2];
    struct frontend_handle handle;

    int64_t result = invocation_resolve(invocation, &handle);
    if (result < 0)
        return result;
    /* A large destination is checked, and so made resident, only as far as there are entries. */
    if (size > DRAIN_MARGIN) {
        result = invocation_send(invocation, &handle, &(struct call){.op = CALL_COPY_BUFFER});
        if (result < 0)
            return result;
        if ((uint64_t)result < size - DRAIN_MARGIN)
            size = (size_t)result + DRAIN_MARGIN;
    }
    if (!pointers_allow(to, size, true))
        return log_error(EFAULT, "pfmc_drain: the destination cannot be written");
    return invocation_send(invocation, &handle,
                           &(struct call){.op = CALL_DRAIN, .data = (void *)to, .size = size});
}

EXPORTED ssize_t pfmc_drain(int fd, void *dst, size_t size)
{
    return make("pfmc_drain", drain, (uint64_t[]){(uint64_t)fd, (uintptr_t)dst, size});
}

static int64_t set_buffer(const struct invocation *invocation)
{
    const uint64_t *args = invocation->args;
    struct buffer_request request;
    struct frontend_handle handle;

    int result = invocation_resolve(invocation, &handle);
    if (result < 0 ||
        (result = invocation_format(invocation, args[1], args[2], args[3], &request)) < 0)
        return result;
    return invocation_send(
        invocation, &handle,
        &(struct call){.op = CALL_SET_BUFFER, .data = &request, .size = sizeof(request)});
}

EXPORTED int pfmc_set_buffer(int fd, const char *format, const void *arg, size_t arg_size)
{
    return (int)make("pfmc_set_buffer", set_buffer,
                     (uint64_t[]){(uint64_t)fd, (uintptr_t)format, (uintptr_t)arg, arg_size});
}

static int64_t locate_buffer(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = CALL_LOCATE_BUFFER,
                                                      .data = (void *)invocation->args[1],
                                                      .size = sizeof(void *)});
}

EXPORTED const void *pfmc_buffer(int fd)
{
    const void *header = NULL;

    make("pfmc_buffer", locate_buffer, (uint64_t[]){(uint64_t)fd, (uintptr_t)&header});
    return header;
}

EXPORTED const char *pfmc_last_error(void)
{
    return log_last_error();
}

/* A plan goes through the old calls in vectors of this length: a handler's stack may be small. */
#define AT_ONCE 8

_Static_assert(AT_ONCE * sizeof(pfarg_setinfo_t) <= ARG_MEM_MAX, "a vector fits");

static int part_from(unsigned done, unsigned count)
{
    return count - done < AT_ONCE ? (int)(count - done) : AT_ONCE;
}

static bool can_read(const pfmc_plan_t *plan)
{
    return pointers_allow((uintptr_t)plan, sizeof(*plan), false) &&
           pointers_allow((uintptr_t)plan->sets, plan->num_sets * sizeof(*plan->sets), false) &&
           pointers_allow((uintptr_t)plan->pmds, plan->num_events * sizeof(*plan->pmds), false);
}

static int refuse_pointer(const char *call)
{
    return (int)library_return(log_error(EFAULT, "%s: a pointer is NULL or bad", call), 0);
}

EXPORTED int pfmc_write_plan(int fd, const pfmc_plan_t *plan)
{
    int result = 0;

    if (plan == NULL || !can_read(plan))
        return refuse_pointer("pfmc_write_plan");
    for (unsigned i = 0; result == 0 && i < plan->num_sets; i += AT_ONCE)
        result = pfm_create_evtsets(fd, plan->sets + i, part_from(i, plan->num_sets));
    for (unsigned i = 0; result == 0 && i < plan->num_pmcs; i += AT_ONCE)
        result = pfm_write_pmcs(fd, plan->pmcs + i, part_from(i, plan->num_pmcs));
    for (unsigned i = 0; result == 0 && i < plan->num_events; i += AT_ONCE)
        result = pfm_write_pmds(fd, plan->pmds + i, part_from(i, plan->num_events));
    return result;
}

static int read_values(int fd, const pfmc_plan_t *plan, unsigned first, pfmc_count_t *counts)
{
    const int count = part_from(first, plan->num_events);
    const pfarg_pmd_t *written = plan->pmds + first;
    pfarg_pmd_t pmds[AT_ONCE];

    for (int i = 0; i < count; i++)
        pmds[i] = (pfarg_pmd_t){.reg_num = written[i].reg_num, .reg_set = written[i].reg_set};
    if (pfm_read_pmds(fd, pmds, count) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        counts[first + (unsigned)i] =
            (pfmc_count_t){.raw = pmds[i].reg_value - written[i].reg_value};
    return 0;
}

static int read_times(int fd, const pfmc_plan_t *plan, unsigned first, pfmc_count_t *counts,
                      uint64_t *total)
{
    const int count = part_from(first, plan->num_sets);
    pfarg_setinfo_t infos[AT_ONCE];

    for (int i = 0; i < count; i++)
        infos[i] = (pfarg_setinfo_t){.set_id = plan->sets[first + (unsigned)i].set_id};
    /* pfm_getinfo_evtsets would follow PFMCOMPAT_INTERFACE, and `infos` has today's layout. */
    if (library_make(
            ABI_V2, V2_GETINFO_EVTSETS,
            (uint64_t[FRONTEND_ARGUMENTS]){(uint64_t)fd, (uintptr_t)infos, (uint64_t)count}) < 0)
        return -1;
    for (const pfarg_setinfo_t *info = infos; info < infos + count; info++) {
        *total += info->set_act_duration;
        for (unsigned event = 0; event < plan->num_events; event++)
            if (plan->pmds[event].reg_set == info->set_id)
                counts[event].time_running = info->set_act_duration;
    }
    return 0;
}

static void scale(pfmc_count_t *count, uint64_t time_enabled)
{
    count->time_enabled = time_enabled;
    count->never_ran = count->time_running == 0;
    if (count->never_ran)
        return;

    const long double estimate =
        (long double)count->raw * ((long double)time_enabled / count->time_running) + 0.5L;
    count->estimate = estimate < 0x1p64L ? (uint64_t)estimate : UINT64_MAX;
}

EXPORTED int pfmc_read_plan(int fd, const pfmc_plan_t *plan, pfmc_count_t *counts)
{
    uint64_t time_enabled = 0;
    int result = 0;

    if (plan == NULL || counts == NULL || !can_read(plan) ||
        !pointers_allow((uintptr_t)counts, plan->num_events * sizeof(*counts), true))
        return refuse_pointer("pfmc_read_plan");
    for (unsigned i = 0; result == 0 && i < plan->num_events; i += AT_ONCE)
        result = read_values(fd, plan, i, counts);
    for (unsigned i = 0; result == 0 && i < plan->num_sets; i += AT_ONCE)
        result = read_times(fd, plan, i, counts, &time_enabled);
    for (unsigned i = 0; result == 0 && i < plan->num_events; i++)
        scale(&counts[i], time_enabled);
    return result;
}
