/* What happens outside the mount: messages arrive, programs offer contexts, and those end. */
#pragma once

#include "node.h"

/* `listener` may be -1. Returns a descriptor that is readable when watcher_catch_up has work. */
int watcher_start(int listener);

/* Never waits for a peer. Whatever a program did before this call shows after it. */
void watcher_catch_up(void);

/* Ends the context if it cannot be watched. */
int watcher_add(struct node *node);

/* Calls context_wake within a few milliseconds. */
void watcher_wake_soon(struct node *node);
