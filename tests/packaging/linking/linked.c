/* Creates through CREATE: pfm_create_context, or middle_create. */
#include "probe.h"

#ifndef CREATE
#define CREATE pfm_create_context
#endif

int main(void)
{
    probe_files();
    probe_context(CREATE);
    return 0;
}
