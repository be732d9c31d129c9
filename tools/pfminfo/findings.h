/* The lines of pfminfo's report: facts about this machine, and a remedy for each hindrance. */
#pragma once

#include "support/log.h"

#include <stdio.h>

#define MAX_FINDINGS 32

enum status {
    STATUS_OK,
    STATUS_LIMITED, /* some programs will be refused, or be slower */
    STATUS_FAILED,  /* nothing can be counted, or counts cannot be trusted */
};

struct finding {
    const char *section;
    const char *name;
    enum status status;
    char value[160];
    char remedy[EXPLANATION_SIZE]; /* empty if the status is ok */
};

struct findings {
    const char *section; /* of the findings that are added next */
    size_t count;
    struct finding items[MAX_FINDINGS];
};

/* Adds a finding whose status is ok. */
struct finding *found(struct findings *findings, const char *name, const char *format, ...)
    PRINTF_LIKE(3);

void found_wanting(struct finding *finding, enum status status, const char *remedy);

bool findings_have_failure(const struct findings *findings);
void findings_print(const struct findings *findings, FILE *out);
void findings_print_json(const struct findings *findings, FILE *out);

/* These need pmu_prepare. */
void survey_machine(struct findings *findings);
void check_known_work(struct findings *findings);
