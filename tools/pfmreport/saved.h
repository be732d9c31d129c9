/* Reads files that hold one or more copies of a sampling buffer. */
#pragma once

#include <perfmon/pfmcompat.h>

#include <stdbool.h>

/* `mem` is the same entry if it has the "mem" format, else NULL. */
typedef void saved_visitor(const pfm_dfl_smpl_entry_t *entry, const pfmc_mem_entry_t *mem,
                           void *data);

/*
 * Visits each sample in the file, or on standard input for "-", once. Returns the greatest
 * hdr_lost. A file that is not wholly sound ends the program with an error.
 */
uint64_t saved_read(const char *path, saved_visitor *visit, void *data);
