/*
 * PFM_FL_NOTIFY_BLOCK. A thread of this process waits in the relay. Another process is stopped by a
 * SIGSTOP that the kernel raises with the sample, and continued from here.
 */
#pragma once

#include "contract/contract.h"

/* At load: sees to it that the target is continued even if this process is killed. */
int hold_prepare(struct context *context);

/* Holds or releases the target as `hold.wanted` says. The timer finishes what must wait. */
void hold_follow(struct context *context);

/* At unload, with the events off: releases the target before it returns. */
void hold_end(struct context *context);

/* Whether we have continued this process, and nobody else is known to have stopped it since. */
bool hold_has_continued(pid_t pid);
void hold_forget_continued(pid_t pid);
