/*
 * PAPI 4 includes a file of this name from beside libpfm's library, and declares tables of these
 * types. Only its perfctr back end reads them, so here they have no contents.
 */
#ifndef PFMCOMPAT_PFMLIB_PENTIUM4_PRIV_H
#define PFMCOMPAT_PFMLIB_PENTIUM4_PRIV_H

typedef struct {
    char unsupported;
} pentium4_escr_reg_t, pentium4_cccr_reg_t, pentium4_event_t;

#endif
