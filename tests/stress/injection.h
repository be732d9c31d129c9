/*
 * Makes one of the library's system calls or allocations fail. The program is linked with the
 * library inside and with --wrap for each function in injection.c.
 */
#pragma once

#include <stdbool.h>

struct fault {
    const char *in; /* NULL if the thread made fewer calls than that */
    int error;
};

/* The calling thread's nth call that can fail does, from 1. `variant` chooses among its errnos. */
void injection_arm(unsigned nth, unsigned variant);
struct fault injection_disarm(void);

/* Whether the call that failed has an errno for the variant after the one that was armed. */
bool injection_has_another_variant(void);
