pfm_find_full_event(3pfmcompat)

# NAME

pfm_find_full_event, pfm_get_cycle_event, pfm_get_inst_retired_event, pfm_find_event, pfm_find_event_byname, pfm_find_event_bycode, pfm_find_event_bycode_next, pfm_find_event_mask, pfm_get_num_events, pfm_get_max_event_name_len, pfm_get_full_event_name, pfm_get_event_name, pfm_get_event_description, pfm_get_event_code, pfm_get_event_code_counter, pfm_get_event_counters, pfm_get_num_event_masks, pfm_get_event_mask_name, pfm_get_event_mask_description, pfm_get_event_mask_code - find and describe events

# SYNOPSIS

```
#include <perfmon/pfmlib.h>

pfm_err_t pfm_find_full_event(const char *name, pfmlib_event_t *e);
pfm_err_t pfm_get_cycle_event(pfmlib_event_t *e);
pfm_err_t pfm_get_inst_retired_event(pfmlib_event_t *e);
pfm_err_t pfm_find_event(const char *name_or_code, unsigned *event);
pfm_err_t pfm_find_event_byname(const char *name, unsigned *event);
pfm_err_t pfm_find_event_bycode(int code, unsigned *event);
pfm_err_t pfm_find_event_bycode_next(int code, unsigned after, unsigned *event);
pfm_err_t pfm_find_event_mask(unsigned event, const char *name, unsigned *mask);

pfm_err_t pfm_get_num_events(unsigned *count);
pfm_err_t pfm_get_max_event_name_len(size_t *length);
pfm_err_t pfm_get_full_event_name(pfmlib_event_t *e, char *name, size_t maxlen);
pfm_err_t pfm_get_event_name(unsigned event, char *name, size_t maxlen);
pfm_err_t pfm_get_event_description(unsigned event, char **text);
pfm_err_t pfm_get_event_code(unsigned event, int *code);
pfm_err_t pfm_get_event_code_counter(unsigned event, unsigned pmd, int *code);
pfm_err_t pfm_get_event_counters(unsigned event, pfmlib_regmask_t *pmds);
pfm_err_t pfm_get_num_event_masks(unsigned event, unsigned *count);
pfm_err_t pfm_get_event_mask_name(unsigned event, unsigned mask,
                                  char *name, size_t maxlen);
pfm_err_t pfm_get_event_mask_description(unsigned event, unsigned mask,
                                         char **text);
pfm_err_t pfm_get_event_mask_code(unsigned event, unsigned mask, unsigned *code);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_find_full_event*() clears _e_ and fills it from a name in any case, with its
unit masks after colons. The name is one of an old PMU model's, one of perf's such
as *page-faults*, a breakpoint such as *mem:0x601040:w*, or one of libpfm4's for
this CPU. *pfminfo events* lists them. An event that this host cannot count is
found all the same, and refused when it is dispatched.

*pfm_get_cycle_event*() and *pfm_get_inst_retired_event*() give the model's events.
On a machine with no PMU they give *CPU-CLOCK* and *TASK-CLOCK*, which count
nanoseconds, unless *PFMCOMPAT_MAP* names another event.

*pfm_find_event*() and *pfm_find_event_byname*() give an event's index and ignore its
masks. Only the model's events can be found by code.

The indices below the count from *pfm_get_num_events*() list the model's events and
the host's. Any other event gets a higher index, below 1024, when it is first
found.

Names come back in upper case. The length from *pfm_get_max_event_name_len*(), plus
one, holds any event with all its masks. The caller frees a description.

# RETURN VALUE

*PFMLIB_SUCCESS*, or:

*PFMLIB_ERR_NOTFOUND*
	There is no such event, or its name is over 4096 bytes long.

*PFMLIB_ERR_UMASK*
	A unit mask is missing, empty or unknown.

*PFMLIB_ERR_FULL*
	A full name or a mask's name does not fit _maxlen_, or the indices are used up.

*PFMLIB_ERR_INVAL*
	A NULL pointer or an unknown index, or an event's name does not fit _maxlen_.

*PFMLIB_ERR_NOINIT*
	*pfm_initialize*() has not succeeded.

# SEE ALSO

*pfm_initialize*(3pfmcompat), *pfm_dispatch_events*(3pfmcompat), *pfminfo*(1)
