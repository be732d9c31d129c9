/*
 * A reference model of one context, written from the contract and sharing nothing with the engine.
 * It goes event by event. Each call returns 0 or the errno that the real one must give.
 */
#pragma once

#include "contexts.h"

#define MODEL_SETS     2
#define MODEL_PMDS     3
#define MODEL_CAPACITY 64 /* of the message queue and of the buffer */

struct model_pmd {
    bool used;
    pfarg_pmd_t written; /* with reg_value and reg_last_reset_val kept up to date */
    uint64_t overflows_left;
};

struct model_set {
    bool exists;
    bool switches;
    enum event events[MODEL_PMDS]; /* 0 for none */
    struct model_pmd pmds[MODEL_PMDS];
    uint64_t overflowed;
    uint64_t reset_list;
    uint64_t runs;
};

struct model_overflow {
    unsigned set;
    unsigned pmd;
    uint64_t last_reset;
    unsigned value_count;
    uint64_t values[MODEL_PMDS];
};

struct model {
    bool relaxed;
    bool on_self;
    uint64_t buffer_size; /* 0 with no buffer */
    uint64_t min_space;

    bool loaded;
    bool started;
    bool masked;
    bool has_credit;
    bool switch_waits;
    unsigned active;
    struct model_set sets[MODEL_SETS];

    unsigned message_count;
    struct model_overflow messages[MODEL_CAPACITY];

    unsigned entry_count;
    struct model_overflow entries[MODEL_CAPACITY];
    uint64_t entry_bytes;
    uint64_t times_full;
    uint64_t early_restarts;
};

int model_write_pmc(struct model *model, unsigned set, unsigned pmc, enum event event);
int model_write_pmd(struct model *model, const pfarg_pmd_t *pmd);
int model_create_set(struct model *model, unsigned set, bool switches);
int model_delete_set(struct model *model, unsigned set);
int model_load(struct model *model, unsigned set);
int model_unload(struct model *model);
int model_start(struct model *model, const unsigned *set);
int model_stop(struct model *model);
int model_restart(struct model *model);

/* One event. */
void model_count(struct model *model, enum event event);
