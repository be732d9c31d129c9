#include "engine/forking.h"

#include "engine/buffer.h"
#include "engine/relay.h"
#include "engine/service.h"
#include "engine/snapshot.h"
#include "engine/table.h"
#include "engine/timer.h"
#include "remote/announce.h"
#include "support/lock.h"
#include "support/own_fd.h"
#include "support/slab.h"

#include <pthread.h>

static void after_fork(void)
{
    engine_unlock_after_fork(false);
}

static void withdraw(struct context *context)
{
    snapshot_withdraw(context);
}

/* It reaches the contexts that it inherits over their descriptors. */
static void after_fork_in_child(void)
{
    if (service_thread() != 0) {
        table_for_each(withdraw);
        table_forget_all();
        timer_forget_all();
        own_fd_close_all();
        buffer_forget_all();
        slab_clear();
        relay_uninstall();
    }
    service_forget();
    announce_forget();
    engine_unlock_after_fork(true);
}

void engine_catch_up_with_fork(void)
{
    engine_seize_after_fork();
    after_fork_in_child();
}

void forking_watch(void)
{
    pthread_atfork(engine_lock_for_fork, after_fork, after_fork_in_child);
}
