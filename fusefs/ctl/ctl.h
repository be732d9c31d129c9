/* What the lines of `ctl` do. A command that fails leaves the context as it was. */
#pragma once

#include "ctl/words.h"

struct command {
    struct node *node;
    pid_t writer; /* a thread; 0 if it is outside our pid namespace */
    struct context_status status;
    struct words words;
};

/* Runs one line. 0, or a negative errno and log_last_error(). */
int command_run(struct node *node, pid_t writer, const char *line);

int command_event(struct command *command);
int command_pmc(struct command *command);
int command_pmd(struct command *command);
int command_period(struct command *command);
int command_set(struct command *command);
int command_multiplex(struct command *command);

/* Makes a PMD count a named event, from the value that it was last loaded with. */
int count_event(struct node *node, uint16_t set, uint16_t pmd, const char *name);

/* Asks for the PMC write that would do so, and changes nothing. */
int encode_event(struct node *node, uint16_t set, uint16_t pmd, const char *name, pfarg_pmc_t *pmc);

/* The write that puts a listed PMC back. */
pfarg_pmc_t pmc_of_row(const struct register_row *row);
