#pragma once

#include <perfmon/perfmon.h>

typedef __typeof__(pfm_create_context) probe_creator;

/* Needs no call of ours to have been made. */
void probe_files(void);
void probe_context(probe_creator *create);

/* In middle.c, a library that uses libpfm as libpapi.so does. */
probe_creator middle_create;
