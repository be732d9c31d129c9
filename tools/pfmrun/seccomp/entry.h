/* The program's way in under the filter, between fork and exec, and the supervisor's side of it. */
#pragma once

#include "seccomp/filter.h"

/* Returns once a call has been through the frontend. Otherwise says why, and exits with 126. */
void entry_pass(const struct sock_fprog *filter, int link);

/* -1 if there is none: an outer pfmrun serves the program, or it has failed. */
int entry_receive_listener(int link);

/* Whether entry_pass has returned. */
bool entry_wait(int link);

void entry_explain_outer_filter(void);
