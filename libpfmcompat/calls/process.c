#include "calls/process.h"

#include "calls/library.h"

#include <pthread.h>
#include <sys/mman.h>

struct process_cache process_cache;
THREAD_LOCAL pid_t process_tid;

static THREAD_LOCAL pid_t process_pid;
static _Atomic pid_t cache_owner; /* 0 before the first call, and after fork */
static atomic_uint cached_below;
static atomic_uint closings;

static void forget_thread(void)
{
    process_tid = 0;
    cache_owner = 0;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_thread);
}

/* _Fork and a bare clone run no fork handler. Their child is known by its wiped cache. */
static void begin_cache(void)
{
    const int saved_errno = errno;
    const pid_t pid = getpid();
    const pid_t former = atomic_exchange(&cache_owner, pid);

    if (former != 0 && former != pid) {
        process_tid = 0;
        engine_catch_up_with_fork();
    }
    SYS(madvise, &process_cache, sizeof(process_cache), (long)MADV_WIPEONFORK);
    process_cache.has_begun = true;
    errno = saved_errno;
}

void process_identify(pid_t *tid, pid_t *pid)
{
    if (!process_cache.has_begun)
        begin_cache();
    if (process_tid == 0) {
        process_pid = getpid();
        atomic_signal_fence(memory_order_seq_cst);
        process_tid = gettid();
    }
    *tid = process_tid;
    *pid = process_pid;
}

void process_remember(int fd, context_id id)
{
    if ((unsigned)fd >= CACHED_FDS)
        return;

    unsigned below = cached_below;
    while (below <= (unsigned)fd &&
           !atomic_compare_exchange_weak(&cached_below, &below, (unsigned)fd + 1)) {
    }
    process_cache.contexts[fd] = id;
}

context_id process_find_context(int fd)
{
    const unsigned closings_before = closings;
    const uint64_t inode = sys_socket_inode(fd);
    const context_id id = inode != 0 ? engine_find(inode) : 0;

    if (id != process_cached_context(fd))
        process_remember(fd, id);
    /* Another thread may have closed it since the look. */
    if (id != 0 && closings != closings_before)
        process_remember(fd, 0);
    return id;
}

static void forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < cached_below; fd++) {
        if (process_cache.contexts[fd] != 0)
            process_cache.contexts[fd] = 0;
    }
}

context_id library_before_close(unsigned first, unsigned last)
{
    const context_id id = first == last ? process_cached_context((int)first) : 0;

    forget(first, last);
    return id;
}

void library_after_close(unsigned first, unsigned last, context_id closed)
{
    closings++;
    forget(first, last);
    if (engine_has(closed))
        engine_collect(closed);
}
