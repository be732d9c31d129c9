/* Each prints the first `top` rows of every section on standard output. */
#pragma once

#include "profile.h"

void print_table(const struct profile *profile, size_t top);
void print_csv(const struct profile *profile, size_t top);
void print_json(const struct profile *profile, size_t top);
