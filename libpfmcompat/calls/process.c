/* Remembers this thread's ids and which descriptors are contexts, to spare calls system calls. */
#include "calls/library.h"

#include "engine/fastpath.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* glibc has room for this many keys in each thread, so setting one is safe in a handler. */
#define KEYS_IN_THREAD 32

struct process_cache process_cache;

static THREAD_LOCAL pid_t process_pid;
static _Atomic pid_t cache_owner; /* 0 before the first call, and after fork */
static atomic_uint cached_below;
static atomic_uint closings;
static pthread_key_t exit_key;
static bool has_exit_key;

static void forget_thread(void)
{
    known_tid = 0;
    cache_owner = 0;
}

/* Only while a thread lives do its events tell whether they have kept their counters. */
static void catch_up_at_exit(void *unused)
{
    (void)unused;
    engine_catch_up_with_thread(gettid());
}

static __attribute__((constructor)) void watch_forks_and_exits(void)
{
    has_exit_key =
        pthread_key_create(&exit_key, catch_up_at_exit) == 0 && exit_key < KEYS_IN_THREAD;
    pthread_atfork(NULL, NULL, forget_thread);
}

/* _Fork and a bare clone run no fork handler. The wiped cache reveals their child. */
static void begin_cache(void)
{
    const int saved_errno = errno;
    const pid_t pid = getpid();
    const pid_t former = atomic_exchange(&cache_owner, pid);

    if (former != 0 && former != pid) {
        known_tid = 0;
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
    if (known_tid == 0) {
        process_pid = getpid();
        atomic_signal_fence(memory_order_seq_cst);
        known_tid = gettid();
        if (has_exit_key)
            pthread_setspecific(exit_key, &exit_key);
    }
    *tid = known_tid;
    *pid = process_pid;
}

/* The cookie is a socket's unique number, and the cheapest answer that identifies a descriptor. */
static uint64_t socket_cookie(int fd)
{
    uint64_t cookie = 0;
    socklen_t size = sizeof(cookie);

    SYS(getsockopt, fd, SOL_SOCKET, SO_COOKIE, &cookie, &size);
    return cookie;
}

/* The id is mixed in, so that one thread's id beside another thread's check does not pass. */
static uint32_t check_of(uint64_t cookie, context_id id)
{
    return (uint32_t)(cookie ^ (id * UINT64_C(0x9e3779b97f4a7c15) >> 32));
}

static void remember(int fd, uint64_t cookie, context_id id)
{
    unsigned below = cached_below;

    while (below <= (unsigned)fd &&
           !atomic_compare_exchange_weak(&cached_below, &below, (unsigned)fd + 1)) {
    }
    process_cache.fds[fd].check = check_of(cookie, id);
    process_cache.fds[fd].id = id;
    process_cache.fds[fd].snapshot = engine_snapshot(id);
    /* The standard streams exist from the start, and daemon() replaces their descriptors too. */
    if (fd <= STDERR_FILENO || process_cache.fds[fd].may_close_unseen)
        process_note_stream(fd);
}

void process_note_creation(int fd, context_id id)
{
    if ((unsigned)fd >= CACHED_FDS)
        return;
    process_cache.fds[fd].may_close_unseen = false;
    remember(fd, socket_cookie(fd), id);
}

void process_note_stream(int fd)
{
    if ((unsigned)fd >= CACHED_FDS)
        return;
    process_cache.fds[fd].may_close_unseen = true;
    process_cache.fds[fd].snapshot = NULL;
}

static context_id remembered(unsigned fd)
{
    return fd < cached_below ? process_cache.fds[fd].id : 0;
}

static void forget(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd < cached_below; fd++) {
        if (process_cache.fds[fd].id != 0)
            process_cache.fds[fd].id = 0;
    }
}

context_id process_find_context(int fd)
{
    const unsigned closings_before = closings;
    const uint64_t cookie = socket_cookie(fd);
    const context_id former = remembered((unsigned)fd);

    if (engine_has(former) && cookie != 0 &&
        process_cache.fds[fd].check == check_of(cookie, former))
        return former;

    const uint64_t inode = sys_socket_inode(fd);
    const context_id id = inode != 0 ? engine_find(inode) : 0;
    /* The number was closed behind the hooks. */
    if (former != 0 && former != id)
        process_after_close((unsigned)fd, (unsigned)fd, former);
    if (id != 0 && (unsigned)fd < CACHED_FDS) {
        remember(fd, cookie, id);
        /* A close since the first look may have been of this number. */
        if (closings != closings_before)
            forget((unsigned)fd, (unsigned)fd);
    }
    return id;
}

context_id process_before_close(unsigned first, unsigned last)
{
    const int saved_errno = errno;
    context_id id = first == last ? remembered(first) : 0;

    /* With no service thread, nobody else would see the last close of a copy that made no call. */
    if (id == 0 && first == last && engine_has_unwatched())
        id = engine_find(sys_socket_inode((int)first));
    errno = saved_errno;
    forget(first, last);
    return id;
}

void process_after_close(unsigned first, unsigned last, context_id closed)
{
    const int saved_errno = errno;

    closings++;
    forget(first, last);
    if (engine_has(closed) || (first != last && engine_has_unwatched()))
        engine_collect(closed);
    errno = saved_errno;
}
