/* The monitored thread or CPU: its anchor event, that event's ring, and word of its exit. */
#pragma once

#include "contract/contract.h"

#define NO_TARGET ((struct target){.tid = -1, .cpu = -1, .anchor = -1, .pidfd = -1, .image = -1})

/* Opens the anchor for `context->target`, which is where the kernel checks permission. */
int target_attach(struct context *context);

/* Has the service thread watch for its exit, unless a mapped ring does that already. */
int target_watch(struct context *context);

/* At load: remembers which program a thread of another process runs, if it loads itself. */
void target_note_image(struct context *context);

/* Whether that program has since been replaced by exec. */
bool target_has_new_image(const struct target *target);

/* Closes every perf event of the context. Which target it was is kept. */
void target_release(struct context *context);

/* This uses up a wake-up from the ring, so take the samples after it. */
bool target_has_ended(const struct target *target);

/*
 * Maps the anchor anew, as ring_map does, and watches it. A failure is explained but not printed,
 * as there may be a way round. EPERM means that locked memory has run out.
 */
int target_map(struct context *context, size_t size, size_t least);

/* Prints that explanation, and returns the errno for the program. */
int target_refuse_mapping(int error);

/* False if the service thread must hear from the ring, and watches only for the exit. */
bool target_is_watched_fitly(const struct context *context);
