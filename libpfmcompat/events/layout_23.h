/* The event API's layout in libpfm 3.2 of May 2007. */
#pragma once

#include <perfmon/pfmlib.h>

/* Does nothing unless PFMCOMPAT_INTERFACE is 2.3. */
void layout_23_adapt(pfmlib_output_param_t *out);
