/*
 * Makes one system call or allocation fail, in this process or in a tool that it has started.
 * A victim is linked with --wrap for each function in injection_core.c; a tool also for those in
 * injection_tool.c.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define VARIANTS 3
/* One more, for EMFILE: no later call gets a descriptor either, until the disarming. */
#define LASTING VARIANTS

enum victim {
    VICTIM_CALLER, /* the thread that arms */
    VICTIM_SERVICE,
    VICTIM_TOOL, /* its processes and threads, but for the service thread */
};

struct fault {
    char in[32];
    int error;             /* 0 if the victim made fewer calls than that */
    unsigned calls;        /* that it made until then */
    unsigned next_variant; /* 0 if that call has no more */
};

/* Memory that `variable` names to the programs that we start. The first process makes it. */
void *shared_memory(const char *variable, size_t size);

/* Before arming, and before starting a tool. */
void injection_prepare(void);

/* The victim's nth call that can fail does, from 1. `variant` chooses among its errnos. */
void injection_arm(enum victim victim, unsigned nth, unsigned variant);
struct fault injection_disarm(void);

/* The errno that has been given since the arming, or 0. */
int injection_error(void);

/* The rest is for the wrappers. */
struct failures {
    const char *name;
    int errors[VARIANTS + 1]; /* those that the kernel really gives; they end with 0 */
};

extern bool injection_is_in_tool;

/* True, with errno set, if this call is the one. */
bool injection_strikes(struct failures failures, bool is_service_thread);
bool injection_reads_proc(int fd);
bool fails(struct failures failures);

#define WRAP(type, name, failed, parameters, arguments, ...)                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails((struct failures){#name, {__VA_ARGS__}}) ? (failed)                           \
                                                              : __real_##name arguments;           \
    }
