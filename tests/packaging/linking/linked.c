/* Creates through CREATE: pfm_create_context, or middle_create. */
#include "probe.h"

#ifndef CREATE
#define CREATE pfm_create_context
#endif

int main(void)
{
#ifndef CREATE_FIRST
    probe_files();
#endif
    probe_context(CREATE);
    probe_files();
    return 0;
}
