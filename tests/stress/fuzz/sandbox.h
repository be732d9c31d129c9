/*
 * The engine on a scripted PMU, in a world with no other process: an input can name any pid, and
 * the engine stops and continues its targets. The program is linked with --wrap=syscall.
 */
#pragma once

#include "engine/engine.h"
#include "fuzz.h"
#include "scripted.h"

/* Only the first call has an effect. */
void sandbox_enter(const struct scripted_machine *machine);

/* A thread of this process that takes no signal and does only scripted work. */
pid_t sandbox_target(void);
void sandbox_work(unsigned steps);

int64_t sandbox_call(context_id id, enum call_op op, void *data, size_t size);

/* The context must answer, and its buffer must hold whole entries, as many as it says. */
void sandbox_check(context_id id);

/* Ends the context, and checks that it leaves no event or ring. */
void sandbox_close(int fd, context_id id);
