/* The `ctl` file and its commands. A command that fails leaves the context as it was. */
#pragma once

#include "ctl/words.h"
#include "files/files.h"

extern const struct file_kind CTL_KIND;

struct command {
    struct node *node;
    pid_t writer; /* a thread id; 0 outside pfmfs's pid namespace */
    struct context_status status;
    struct words words;
};

/* Runs one line. Returns 0, or a negative errno that log_last_error() explains. */
int command_run(struct node *node, pid_t writer, const char *line);

int command_event(struct command *command);
int command_pmc(struct command *command);
int command_pmd(struct command *command);
int command_period(struct command *command);
int command_set(struct command *command);
int command_multiplex(struct command *command);

/* Makes a PMD count a named event, from the PMD's last starting value. */
int count_event(struct node *node, uint16_t set, uint16_t pmd, const char *name);

/* Finds the PMC write that makes a PMD count a named event, and changes nothing. */
int encode_event(struct node *node, uint16_t set, uint16_t pmd, const char *name, pfarg_pmc_t *pmc);

/* Gives the write that puts a listed PMC back. */
pfarg_pmc_t pmc_of_row(const struct register_row *row);
