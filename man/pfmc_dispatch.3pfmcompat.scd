pfmc_dispatch(3pfmcompat)

# NAME

pfmc_dispatch, pfmc_write_plan, pfmc_read_plan - count more events than there are
counters

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

pfmc_plan_t *pfmc_dispatch(const pfmlib_input_param_t *in, uint64_t timeout);
int pfmc_write_plan(int fd, const pfmc_plan_t *plan);
int pfmc_read_plan(int fd, const pfmc_plan_t *plan, pfmc_count_t *counts);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfmc_dispatch*() takes up to 512 events, as *pfm_dispatch_events*(3pfmcompat) does,
and splits them into as few event sets as the counters and their constraints
allow. The sets take turns of _timeout_ nanoseconds; a single set does not switch.
Release the plan with *free*(3).

```
typedef struct {
    unsigned int num_sets, num_pmcs, num_events;
    pfarg_setdesc_t *sets;
    pfarg_pmc_t *pmcs;
    pfarg_pmd_t *pmds;
} pfmc_plan_t;
```

Event i is in set _pmds_[i].reg_set, on PMD _pmds_[i].reg_num. The vectors are ready
for *pfm_create_evtsets*(), *pfm_write_pmcs*() and *pfm_write_pmds*().
*pfmc_write_plan*() makes those calls on a context that is not yet loaded, in
vectors short enough for them. If it fails, what came before stays written.

*pfmc_read_plan*() fills one element of _counts_ for each event:

_raw_
	What it counted while its set ran.

_time_running_, _time_enabled_
	The nanoseconds in which its set counted, and in which any of the plan's did.

_estimate_
	_raw_ scaled by the ratio of those times. It is as good as the work is steady.

_never_ran_
	Not 0 if its set has had no turn. The estimate is then 0, and means nothing.

Counts and times are read one after the other, so stop the context first if they
must agree exactly. Writing and reading are safe in a signal handler;
*pfmc_dispatch*() is not.

# ERRORS

*pfmc_dispatch*() returns NULL, and the others -1, with errno set and the reason in
*pfmc_last_error*(3pfmcompat).

*EINVAL*
	No *pfm_initialize*(), no events or too many, a timeout of 0, or an event that
	is malformed, cannot be counted here or has no available counter.

*EFAULT*
	A pointer is NULL. Writing and reading also catch other bad pointers.

*ENOMEM*
	No memory for the plan.

Writing and reading also fail as the calls that they make do.

# EXAMPLE

```
pfmc_plan_t *plan = pfmc_dispatch(&in, 10000000);

pfmc_write_plan(fd, plan);
pfm_load_context(fd, &load);
pfm_start(fd, NULL);
work();
pfm_stop(fd);
pfmc_read_plan(fd, plan, counts);
free(plan);
```

# SEE ALSO

*pfm_find_full_event*(3pfmcompat), *pfm_dispatch_events*(3pfmcompat)
