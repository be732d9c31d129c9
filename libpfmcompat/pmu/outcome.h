/* What an event becomes on this host. */
#pragma once

#include "pmu/explain.h"
#include "pmu/pmu.h"

/* Its strings last as long as the name that it was made from. */
struct translation {
    enum verdict verdict;
    const char *note;        /* why it is refused, or how it differs; else NULL */
    const char *more_note;   /* a second way in which it differs, or NULL */
    struct host_event event; /* counts user mode; meaningless if it is refused */
    bool is_fallback;        /* PFMCOMPAT_MAP's "*" chose it */
    bool only_in_kernel;     /* it happens in the kernel, on the thread's behalf */
    bool has_no_filter;      /* it cannot tell user mode from kernel mode */
};

static inline void translation_refuse(struct translation *translation, const char *why)
{
    translation->verdict = VERDICT_REFUSED;
    translation->note = why;
    translation->more_note = NULL;
}
