pfm_initialize(3pfmcompat)

# NAME

pfm_initialize, pfm_force_pmu, pfm_set_options, pfm_get_version, pfm_strerror, pfm_get_pmu_name_bytype, pfm_list_supported_pmus, pfm_is_pmu_supported, pfm_get_pmu_name, pfm_get_pmu_type, pfm_get_impl_pmcs, pfm_get_impl_pmds, pfm_get_impl_counters, pfm_get_num_pmcs, pfm_get_num_pmds, pfm_get_num_counters, pfm_get_hw_counter_width - start the event API, and describe the PMU model

# SYNOPSIS

```
#include <perfmon/pfmlib.h>

pfm_err_t pfm_initialize(void);
pfm_err_t pfm_force_pmu(int type);
pfm_err_t pfm_set_options(pfmlib_options_t *options);
pfm_err_t pfm_get_version(unsigned int *version);
char *pfm_strerror(int code);
pfm_err_t pfm_get_pmu_name_bytype(int type, char *name, size_t maxlen);
pfm_err_t pfm_list_supported_pmus(int (*print)(const char *, ...));

pfm_err_t pfm_is_pmu_supported(int type);
pfm_err_t pfm_get_pmu_name(char *name, int maxlen);
pfm_err_t pfm_get_pmu_type(int *type);
pfm_err_t pfm_get_impl_pmcs(pfmlib_regmask_t *pmcs);
pfm_err_t pfm_get_impl_pmds(pfmlib_regmask_t *pmds);
pfm_err_t pfm_get_impl_counters(pfmlib_regmask_t *counters);
pfm_err_t pfm_get_num_pmcs(unsigned int *count);
pfm_err_t pfm_get_num_pmds(unsigned int *count);
pfm_err_t pfm_get_num_counters(unsigned int *count);
pfm_err_t pfm_get_hw_counter_width(unsigned int *width);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_initialize*() probes the host. It may be called
again, and from any thread. The context calls do not need it. Of the event API,
only the first group above works before it.

*pfm_force_pmu*() initialises too, with another model: *PFMLIB_AMD64_PMU*,
*PFMLIB_CORE_PMU*, *PFMLIB_INTEL_NHM_PMU*, *PFMLIB_INTEL_WSM_PMU*,
*PFMLIB_INTEL_ATOM_PMU* or *PFMLIB_GEN_IA32_PMU*. AMD's models share one type, so
only the variables below choose among them. Event indices from before the call
are void. The model cannot change once a context has been created
or events have been dispatched.

With _pfm_verbose_ set by *pfm_set_options*(), each dispatched PMC is printed with
what it counts. *pfm_get_version*() gives 3.10.

The second group describes the model, not the host. For the registers that are
free here, see _set_avail_pmcs_ from *pfm_getinfo_evtsets*(). A model's name is cut
short to fit _maxlen_.

# ENVIRONMENT

*PFMCOMPAT_PMU*
	*amd64* (the default), *core*, *nehalem*, *architectural*, *westmere*, *atom*,
	*k8* or *fam15h*.

*LIBPFM_FORCE_PMU*
	16, 36, 40, 63, 41, 39, "16,15,65,2" or "16,21,1,2", for the same models.

*PFMCOMPAT_MAP*
	Events to count in place of others: see *pfmcompat*(3pfmcompat).

*LIBPFM_VERBOSE*, *LIBPFM_DEBUG_STDOUT*
	The first, 0 or 1, overrides _pfm_verbose_. The second sends that output to
	standard output.

# RETURN VALUE

*PFMLIB_SUCCESS*, or a negative code that *pfm_strerror*() describes:
*PFMLIB_ERR_NOTSUPP* for an unknown model or a bad variable, *PFMLIB_ERR_INVAL* for
a NULL pointer, and *PFMLIB_ERR_NOINIT* before initialisation.

# SEE ALSO

*pfm_find_full_event*(3pfmcompat), *pfm_dispatch_events*(3pfmcompat)
