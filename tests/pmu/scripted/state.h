/* What the parts of the scripted PMU share. All but script_lock need the lock. */
#pragma once

#include "scripted.h"

#include <signal.h>

#define MAX_EVENTS    512
#define NO_CORE       (-1)
#define COUNTER_WIDTH 48
#define FIXED_SLOT    (1U << 30) /* as rdpmc numbers the fixed counters */

struct event {
    bool is_open;
    int fd; /* an eventfd, so that it can be polled */
    uint64_t id;
    struct perf_event_attr attr;
    pid_t tid; /* -1 for a whole CPU */
    int cpu;
    int core; /* the core type whose counter it needs, or NO_CORE */
    struct event *leader;
    struct event *next; /* in the order of opening */

    bool enabled;
    bool in_error; /* pinned, and found no counters */
    bool ended;
    bool scheduled;
    uint32_t slot; /* its counter, while it is scheduled */
    int last_cpu;
    uint64_t count;
    uint64_t until_overflow;
    uint64_t time_enabled;
    uint64_t time_running;

    pid_t signal_tid;
    int signal;

    struct perf_event_mmap_page *page;
    struct event *output; /* whose ring takes its records */
    uint64_t lost;        /* samples that this event's ring has yet to report */
    uint64_t woken_at;
};

struct script {
    struct scripted_machine machine;
    struct event *first;
    uint64_t now;
};

extern struct script script;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define FOR_EACH_EVENT(e) for (struct event *e = script.first; e != NULL; e = e->next)

/* Blocks signals, since the library calls in from its handlers. */
sigset_t script_lock(void);
void script_unlock(const sigset_t *mask);

ssize_t script_read_text(const char *path, char *text, size_t size);
const char *script_file(const char *path);

/* Finds the new event's core type. 0, or perf_event_open's errno, negated. */
int check_event(struct event *event);
bool is_period_refused(const struct event *event, uint64_t period);
bool is_ibs(const struct event *event);

/* Whether the group could run on an idle PMU, which is all that the kernel checks at open. */
bool group_could_fit(const struct event *leader);

/* Hands out the counters anew and brings every page up to date. */
void reschedule(void);

/* The time, and any unprompted work, that passes while a running thread makes a call. */
void run_until_call(const struct event *event, bool disables);

void spend_time(const struct event *event, uint64_t nanoseconds);

/* Fills `values` as read() does and gives their number. */
size_t event_values(const struct event *event, uint64_t *values);

void ring_add_sample(struct event *event, const struct scripted_work *work);
void ring_add_throttle(struct event *event, uint32_t type);

/* Makes its descriptor poll as readable. */
void wake(const struct event *event);
