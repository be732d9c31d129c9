/* Keeps contexts usable in other processes, which reach the engine over the user fd. */
#include "engine/ops.h"

#include "remote/announce.h"
#include "support/lock.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/slab.h"

#include <pthread.h>

static void serve_other_processes(struct context *context)
{
    context->notify->is_shared = true;
    mute_end(context);
    if (driver_is_served(context) || watch_begin(context, -1) < 0)
        return;
    driver_enter(context);
    driver_sync(context);
}

void engine_expect_other_processes(void)
{
    sigset_t mask;

    if (table_count() == 0 || table_process() != getpid())
        return;
    engine_lock(&mask);
    table_for_each(serve_other_processes);
    engine_unlock(&mask);
}

static unsigned spawns;

static void follow_spawns(struct context *context)
{
    if (context->notify->outlives_exec)
        SYS(fcntl, context->notify->socket, F_SETFD, spawns > 0 ? FD_CLOEXEC : 0L);
}

void engine_note_spawn(bool begins)
{
    sigset_t mask;

    if (table_process() != getpid())
        return;
    engine_lock(&mask);
    spawns = begins ? spawns + 1 : spawns - (spawns > 0);
    table_for_each(follow_spawns);
    engine_unlock(&mask);
}

static void before_fork(void)
{
    engine_expect_other_processes();
    engine_lock_for_fork();
}

/* The child also has any context that another thread has created since before_fork looked. */
static void after_fork(void)
{
    engine_unlock_after_fork(false);
    engine_expect_other_processes();
}

static void after_fork_in_child(void)
{
    table_for_each(driver_forget_snapshot);
    table_forget_all();
    driver_forget_deadlines();
    driver_forget_tracers();
    own_fd_close_all();
    slab_clear();
    loop_forget();
    spawns = 0;
    handler_after_fork();
    mute_forget_all();
    announce_forget();
    engine_unlock_after_fork(true);
}

void engine_catch_up_with_fork(void)
{
    engine_seize_after_fork();
    after_fork_in_child();
}

void fork_prepare(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
