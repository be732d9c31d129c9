/*
 * A story is a program's calls from creation to close, and ends with exact counts. A trial tells it
 * with one fault in one step, and judges that step: the errno, the explanation, the context, and
 * the retry.
 */
#pragma once

#include "injection.h"
#include "stress.h"

#define HITS          25
#define BUFFER_SIZE   8192
#define MOST_STEPS    64
#define SNAPSHOT_SIZE 16384
#define REHEARSAL     UINT32_MAX

#define GUEST_HAS_BEGUN "the guest has begun\n"

/* Where the fault strikes, and how the story sees what came of it. */
extern struct place {
    enum victim victim;
    const char *(*explanation)(void);
    /* Into zeroed memory. False if the counts are refused, since they have missed events. */
    bool (*take_snapshot)(void *snapshot);
} place;

/* Shared by the processes of a trial. */
extern struct trial {
    unsigned step; /* in which the fault is due; a REHEARSAL only counts each step's calls */
    unsigned nth;
    unsigned variant;
    unsigned steps_told;
    struct fault fault;
    bool was_refused;
    unsigned calls[MOST_STEPS];
} * trial;

void trial_join(void);

/* What the trial's processes have written to stderr. */
const char *trial_log(void);

bool names_the_cause(const char *explanation);

/* Those of the process whose links in /proc hold `text`. */
unsigned descriptors_of(pid_t pid, const char *text);
unsigned buffers_of(pid_t pid);

_Noreturn void fail_trial(const char *file, int line, const char *condition);

#define expect(condition) ((condition) ? (void)0 : fail_trial(__FILE__, __LINE__, #condition))

void step_begin(const char *name);
/* True if the call must be made again. */
bool step_end(long result);
/* Counters that may have missed events must refuse to be read; the story ends there. */
bool counts_are_refused(void);

#define STEP(call)                                                                                 \
    do {                                                                                           \
        step_begin(#call);                                                                         \
        while (step_end((long)(call)))                                                             \
            continue;                                                                              \
        if (counts_are_refused())                                                                  \
            return;                                                                                \
    } while (false)
