/* Built once for each NAME, so that the libraries have the same layout. */
#include "spin.h"

static __attribute__((noinline)) void NAME(long units)
{
    SPIN(units);
}

void run(long units)
{
    NAME(units);
}
