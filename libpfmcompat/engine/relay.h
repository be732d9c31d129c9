/*
 * The relay: a signal handler of ours in a monitored thread of this process. It acts on an overflow
 * before the thread runs on, so the program's own handler then sees the interrupted address.
 */
#pragma once

#include "contract/contract.h"

#include <signal.h>

/* The signal that reaches it, or 0 if the program has taken every one that we may use. */
int relay_signal(void);

/* For the monitored thread, whose own mask this is. */
void relay_warn_if_blocked(const struct context *context, const sigset_t *mask);

/*
 * For events that have just been turned off. The kernel raises a sample's signal after it has
 * written the record, so rearming or closing them could take it away, and the thread would run on
 * uncounted.
 */
void relay_summon_if_due(struct context *context, int signal);

/* Lets the thread go on if it waits in the relay for this context. */
void relay_release(struct context *context);

void relay_uninstall(void);
