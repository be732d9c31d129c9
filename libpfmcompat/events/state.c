/* Initialisation, options and error strings. */
#include "events/state.h"

#include "events/indices.h"
#include "pmu/translation.h"
#include "support/sys.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Exported by libpfm 3, though no header declared it. */
void pfm_init_syscalls(void);

static atomic_bool initialised;
static atomic_bool verbose;

const struct model *events_model(void)
{
    const struct model *model = NULL;

    return initialised && model_current(&model) == 0 ? model : NULL;
}

FILE *events_verbose_stream(void)
{
    const char *variable = secure_getenv("LIBPFM_VERBOSE");

    if (variable != NULL ? variable[0] < '1' || variable[0] > '9' : !verbose)
        return NULL;
    return secure_getenv("LIBPFM_DEBUG_STDOUT") != NULL ? stdout : stderr;
}

EXPORTED pfm_err_t pfm_initialize(void)
{
    const struct model *model = NULL;
    int result = model_current(&model);

    if (result == 0)
        result = translation_prepare();
    if (result < 0)
        return result == -ENOMEM ? PFMLIB_ERR_NOMEM : PFMLIB_ERR_NOTSUPP;
    indices_prepare();
    initialised = true;
    return PFMLIB_SUCCESS;
}

/* libpfm 3 looked up the system call numbers here. Our calls need none. */
EXPORTED void pfm_init_syscalls(void)
{
}

EXPORTED pfm_err_t pfm_force_pmu(int type)
{
    const struct model *model = model_of_type(type);

    if (model == NULL || model_force(model) < 0)
        return PFMLIB_ERR_NOTSUPP;
    return pfm_initialize();
}

EXPORTED pfm_err_t pfm_set_options(pfmlib_options_t *options)
{
    if (options == NULL)
        return PFMLIB_ERR_INVAL;
    verbose = options->pfm_verbose;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_version(unsigned int *version)
{
    if (version == NULL)
        return PFMLIB_ERR_INVAL;
    *version = PFMLIB_VERSION;
    return PFMLIB_SUCCESS;
}

/* Scripts match libpfm 3's wording, so it is part of the interface. */
EXPORTED char *pfm_strerror(int code)
{
    static char *const MESSAGES[] = {
        [PFMLIB_SUCCESS] = "success",
        [-PFMLIB_ERR_NOTSUPP] = "not supported",
        [-PFMLIB_ERR_INVAL] = "invalid parameters",
        [-PFMLIB_ERR_NOINIT] = "pfmlib not initialized",
        [-PFMLIB_ERR_NOTFOUND] = "event not found",
        [-PFMLIB_ERR_NOASSIGN] = "cannot assign events to counters",
        [-PFMLIB_ERR_FULL] = "buffer is full or too small",
        [-PFMLIB_ERR_EVTMANY] = "event used more than once",
        [-PFMLIB_ERR_MAGIC] = "invalid model specific magic number",
        [-PFMLIB_ERR_FEATCOMB] = "invalid combination of model specific features",
        [-PFMLIB_ERR_EVTSET] = "incompatible event sets",
        [-PFMLIB_ERR_EVTINCOMP] = "incompatible events combination",
        [-PFMLIB_ERR_TOOMANY] = "too many events or unit masks",
        [-PFMLIB_ERR_IRRTOOBIG] = "code range too big",
        [-PFMLIB_ERR_IRREMPTY] = "empty code range",
        [-PFMLIB_ERR_IRRINVAL] = "invalid code range",
        [-PFMLIB_ERR_IRRTOOMANY] = "too many code ranges",
        [-PFMLIB_ERR_DRRINVAL] = "invalid data range",
        [-PFMLIB_ERR_DRRTOOMANY] = "too many data ranges",
        [-PFMLIB_ERR_BADHOST] = "not supported by host cpu",
        [-PFMLIB_ERR_IRRALIGN] = "code range is not bundle-aligned",
        [-PFMLIB_ERR_IRRFLAGS] = "code range requires some flags in rr_flags",
        [-PFMLIB_ERR_UMASK] = "invalid or missing unit mask",
        [-PFMLIB_ERR_NOMEM] = "out of memory",
    };

    return code <= 0 && code > -(int)COUNT_OF(MESSAGES) ? MESSAGES[-code] : "unknown error code";
}
