/*
 * Wakes the readers of samples. The engine tells nobody of a sample that leaves room in the
 * buffer, so one thread looks at the headers of all the buffers that somebody waits for.
 */
#include "files/files.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#define LEAST_INTERVAL_NS (2 * NS_PER_MS)
#define MOST_INTERVAL_NS  (20 * NS_PER_MS)

/* The fastest source of samples, a page fault, takes about 1,000 ns for an entry of 40 bytes. */
#define LEAST_NS_PER_BYTE 25

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static struct list armed;
static uint64_t next_look = UINT64_MAX;
static bool stopping;
static pthread_t looker;

static void disarm(struct lookout *lookout)
{
    pthread_mutex_lock(&lock);
    list_remove(&lookout->among_armed);
    pthread_mutex_unlock(&lock);
}

/* Each look costs wake-ups, so a buffer is left alone for as long as no target can half fill it. */
static uint64_t interval_for(uint64_t size)
{
    const uint64_t half_full_ns = size / 2 * LEAST_NS_PER_BYTE / (uint64_t)get_nprocs();

    return MIN(MAX(half_full_ns, LEAST_INTERVAL_NS), MOST_INTERVAL_NS);
}

int lookout_follow_buffer(struct node *node, const struct context_status *status)
{
    struct lookout *lookout = &node->drained.lookout;
    void *buffer = NULL;

    if (lookout->buffer != NULL && lookout->serial == status->buffer_serial)
        return 0;

    const int memfd = node_buffer_file(node, status->buffer.size);
    if (memfd < 0)
        return memfd;

    const int result = sys_map(status->buffer.size, PROT_READ, MAP_SHARED, memfd, &buffer);
    close(memfd);
    if (result < 0)
        return no_memory();
    lookout_forget(node);
    lookout->buffer = buffer;
    lookout->size = status->buffer.size;
    lookout->serial = status->buffer_serial;
    lookout->interval_ns = interval_for(lookout->size);
    return 0;
}

void lookout_forget(struct node *node)
{
    struct lookout *lookout = &node->drained.lookout;

    disarm(lookout);
    if (lookout->buffer != NULL)
        sys_unmap(lookout->buffer, lookout->size);
    lookout->buffer = NULL;
}

void lookout_arm(struct node *node, bool expects_samples, uint64_t within_ns)
{
    struct lookout *lookout = &node->drained.lookout;
    const uint64_t now = sys_now_ns();

    pthread_mutex_lock(&lock);
    if (lookout->among_armed.previous == NULL || now + within_ns < lookout->deadline)
        lookout->deadline = now + within_ns;
    lookout->expects_samples = expects_samples && lookout->buffer != NULL;
    list_add(&armed, &lookout->among_armed);
    if ((expects_samples ? now + lookout->interval_ns : lookout->deadline) < next_look)
        pthread_cond_signal(&work_changed);
    pthread_mutex_unlock(&lock);
}

/* Returns when to look again. */
static uint64_t look(uint64_t now)
{
    uint64_t next = UINT64_MAX;

    FOR_EACH_LINK (link, &armed) {
        struct node *node = OWNER_OF(link, struct node, drained.lookout.among_armed);
        const struct lookout *lookout = &node->drained.lookout;

        if (now >= lookout->deadline ||
            (lookout->expects_samples &&
             __atomic_load_n(&lookout->buffer->hdr_count, __ATOMIC_RELAXED) > 0)) {
            list_remove(link);
            node_wake_one(node);
        } else {
            next = MIN(next,
                       lookout->expects_samples ? now + lookout->interval_ns : lookout->deadline);
        }
    }
    return next;
}

static void *keep_looking(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!stopping) {
        next_look = look(sys_now_ns());

        const struct timespec until = {(time_t)(next_look / NS_PER_S),
                                       (long)(next_look % NS_PER_S)};
        pthread_cond_clockwait(&work_changed, &lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

int lookout_start(void)
{
    return -pthread_create(&looker, NULL, keep_looking, NULL);
}

void lookout_stop(void)
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_signal(&work_changed);
    pthread_mutex_unlock(&lock);
    pthread_join(looker, NULL);
}
