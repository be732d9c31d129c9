/* The text of a context's files. */
#pragma once

#include "files/files.h"

int report_status(const struct handle *handle, FILE *out);
int report_error(const struct handle *handle, FILE *out);
int report_pmcs(const struct handle *handle, FILE *out);
int report_pmds(const struct handle *handle, FILE *out);
int report_counts(const struct handle *handle, FILE *out);
int report_sets(const struct handle *handle, FILE *out);
int report_samples(const struct handle *handle, FILE *out);
