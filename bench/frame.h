/* The parts of the benchmark program that rows do not see. */
#pragma once

#include "bench.h"

#include <stddef.h>
#include <stdio.h>

#define MAX_ROUNDS 1000

enum verdict {
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_MET,
    VERDICT_MISSED,
    VERDICT_REPORTED,
};

struct summary {
    double median;
    double spread; /* the interquartile range */
};

struct result {
    const struct bench_row *row;
    enum verdict verdict;
    char reason[512]; /* for a row that was skipped or failed */
    unsigned rounds;
    double isolated_figure; /* on its way from a round's process */
    struct summary ours;
    struct summary peer;
    struct summary ratio; /* of each round's pair, which met the same noise */
};

/* Runs the row in a child process. `rounds` is 0 for the row's own number. */
struct result run_row(const struct bench_row *row, unsigned rounds);

void print_table_head(void);
void print_table_row(const struct result *result);
void print_json(FILE *out, const struct result *results, size_t count);
