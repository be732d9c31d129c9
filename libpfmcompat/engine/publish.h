/* Showing this process's contexts in the user's pfmfs, if one is running. */
#pragma once

#include <stdbool.h>

/* For pfmfs itself, before its first context. */
void publish_disable(void);

/*
 * The engine calls these at each creation, under its lock, so they never block or allocate.
 * The first says whether a pfmfs of this user listens. The second hands it a copy of `link`, on
 * which remote_call reaches the context until the engine hangs up; false if it did not take it.
 */
bool publish_is_wanted(void);
bool publish_link(int link);

/* In a forked child, whose own descriptors have all been closed. */
void publish_forget(void);
