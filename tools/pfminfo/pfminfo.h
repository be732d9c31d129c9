/* pfminfo's commands, and the lines of its report. All need pmu_prepare. */
#pragma once

#include "common/json.h"
#include "pmu/generic_events.h"
#include "support/log.h"

#define EXIT_BAD_INPUT 2
#define MAX_FINDINGS   32

enum status {
    STATUS_OK,
    STATUS_LIMITED, /* some programs will be refused, or be slower */
    STATUS_FAILED,  /* nothing can be counted, or counts cannot be trusted */
};

/* A fact about this machine. */
struct finding {
    const char *section;
    const char *name;
    enum status status;
    char value[160];
    char remedy[EXPLANATION_SIZE]; /* empty if the status is ok */
};

struct findings {
    const char *section; /* the findings that are added next go here */
    size_t count;
    struct finding items[MAX_FINDINGS];
};

/* Adds a finding whose status is ok. */
struct finding *found(struct findings *findings, const char *name, const char *format, ...)
    PRINTF_LIKE(3);

void found_wanting(struct finding *finding, enum status status, const char *remedy);

bool findings_have_failure(const struct findings *findings);
void findings_print(const struct findings *findings);
void findings_print_json(const struct findings *findings);

/* Adds a string to a JSON object, or null for an empty string. */
void json_add_text(json_object *object, const char *key, const char *text);

void survey_machine(struct findings *findings);
void check_known_work(struct findings *findings);

/* work.c: a piece of work that repeats one round, in which each event happens a known number of
 * times. */
struct work {
    const char *name;
    uint64_t rounds;
    bool (*prepare)(void); /* may be NULL; fails if this machine cannot do the work */
    void (*run)(void);
};

struct expectation {
    const struct work *work;
    enum generic_id generic;
    double per_round;
    double least; /* as a share of the expected count */
    double most;
};

/* The list ends with a NULL work. */
extern const struct expectation EXPECTATIONS[];

bool name_matches(const char *pattern, const char *name);

/* Each returns the exit status. `pattern` is a part of a name or a glob; NULL matches all. */
int list_events(const char *pattern, bool with_refused, bool json);
int check_events(const char *pattern, bool json);
int explain(const char *name_or_value, bool json);
