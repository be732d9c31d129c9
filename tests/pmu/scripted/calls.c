/* The scripted side of kernel.h, with failures on demand. */
#include "state.h"

#include "kernel/kernel.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#define MAX_VALUES 64

/* Gives the result of `expression`, which is evaluated under the lock unless the call is to fail.
 */
#define SERVE(call, expression)                                                                    \
    const sigset_t mask = script_lock();                                                           \
    const int injected = injected_error(call);                                                     \
    const int result = injected != 0 ? -injected : (expression);                                   \
    script_unlock(&mask);                                                                          \
    return result

struct script script;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct event events[MAX_EVENTS];
static _Atomic size_t mapped_pages;
static struct {
    _Atomic unsigned made;
    unsigned until_failure;
    int error;
} calls[SCRIPTED_CALL_KINDS];

sigset_t script_lock(void)
{
    sigset_t all, mask;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&lock);
    return mask;
}

void script_unlock(const sigset_t *mask)
{
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static int injected_error(enum scripted_call call)
{
    calls[call].made++;
    return calls[call].until_failure > 0 && --calls[call].until_failure == 0 ? calls[call].error
                                                                             : 0;
}

static struct event *event_of(int fd)
{
    FOR_EACH_EVENT (event)
        if (event->fd == fd)
            return event;
    return NULL;
}

static void forget(struct event *gone)
{
    struct event **link = &script.first;

    while (*link != gone)
        link = &(*link)->next;
    *link = gone->next;
    gone->is_open = false;
    FOR_EACH_EVENT (event) {
        if (event->leader == gone)
            event->leader = event;
        if (event->output == gone)
            event->output = event;
    }
}

static int add_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    static uint64_t last_id = 1000;
    struct event *event = events;
    struct event **link = &script.first;

    if (leader != -1 && event_of(leader) == NULL)
        return -EBADF;
    while (event < events + MAX_EVENTS && event->is_open)
        event++;
    if (event == events + MAX_EVENTS)
        return -EMFILE;
    *event = (struct event){
        .is_open = true,
        .fd = -1,
        .id = ++last_id,
        .attr = *attr,
        .tid = tid == 0 ? gettid() : tid,
        .cpu = cpu,
        .core = NO_CORE,
        .leader = leader == -1 ? event : event_of(leader),
        .enabled = !attr->disabled,
        .last_cpu = cpu < 0 ? 0 : cpu,
        .until_overflow = attr->sample_period,
        .output = event,
    };
    while (*link != NULL)
        link = &(*link)->next;
    *link = event;

    event->fd = check_event(event);
    if (event->fd == 0)
        event->fd = own_fd_adopt(SYS_INT(eventfd2, 0L, (long)(EFD_CLOEXEC | EFD_NONBLOCK)));
    if (event->fd < 0)
        forget(event);
    reschedule();
    return event->fd;
}

static int set_period(struct event *event, uint64_t period)
{
    if (event->attr.sample_period == 0 || period == 0 || is_period_refused(event, period))
        return -EINVAL;
    event->attr.sample_period = period;
    event->until_overflow = period;
    return 0;
}

static int set_output(struct event *event, struct event *output)
{
    if (output == NULL)
        return -EBADF;
    if (output->page == NULL || event->page != NULL || output->tid != event->tid ||
        output->cpu != event->cpu)
        return -EINVAL;
    event->output = output;
    return 0;
}

static int set_enabled(struct event *target, bool enabled, bool whole_group)
{
    if (!enabled)
        run_until_call(target, true);
    FOR_EACH_EVENT (event)
        if (event == target || (whole_group && event->leader == target->leader))
            event->enabled = enabled;
    target->in_error &= !enabled;
    if (enabled)
        spend_time(target, script.machine.enable_ns);
    reschedule();
    return 0;
}

static int control(struct event *event, unsigned long request, uintptr_t argument)
{
    uint64_t *const word = (uint64_t *)argument; // NOLINT(performance-no-int-to-ptr): as ioctl

    if (event == NULL)
        return -EBADF;
    switch (request) {
    case PERF_EVENT_IOC_ENABLE:
    case PERF_EVENT_IOC_DISABLE:
        return set_enabled(event, request == PERF_EVENT_IOC_ENABLE,
                           argument == PERF_IOC_FLAG_GROUP);
    case PERF_EVENT_IOC_PERIOD:
        return set_period(event, *word);
    case PERF_EVENT_IOC_SET_OUTPUT:
        return set_output(event, event_of((int)argument));
    case PERF_EVENT_IOC_ID:
        *word = event->id;
        return 0;
    default:
        return -ENOTTY;
    }
}

size_t event_values(const struct event *event, uint64_t *values)
{
    const uint64_t format = event->attr.read_format;
    const bool whole_group = (format & PERF_FORMAT_GROUP) != 0;
    const struct event *timed = whole_group ? event->leader : event;
    size_t count = 1;

    assert((format & PERF_FORMAT_ID) == 0 && "the script has no ids in read()");
    values[0] = whole_group ? 0 : event->count;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        values[count++] = timed->time_enabled;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        values[count++] = timed->time_running;
    FOR_EACH_EVENT (member) {
        if (whole_group && member->leader == event->leader) {
            values[0]++;
            values[count++] = member->count;
        }
    }
    return count;
}

static int copy_values(const struct event *event, void *out, size_t room)
{
    uint64_t values[MAX_VALUES];

    if (event == NULL)
        return -EBADF;
    reschedule();
    if (event->in_error)
        return 0;
    run_until_call(event, false);

    const size_t size = event_values(event, values) * sizeof(uint64_t);
    if (size > room)
        return -ENOSPC;
    memcpy(out, values, size);
    return (int)size;
}

static int add_page(struct event *event, size_t size, struct perf_event_mmap_page **page)
{
    const size_t pages = size / sys_page_size();
    const size_t limit = script.machine.lockable_pages;

    if (event == NULL)
        return -EBADF;
    if (pages == 0 || __builtin_popcountl(pages - 1) > 1 || event->output != event)
        return -EINVAL;
    if (limit != 0 && mapped_pages + pages > limit)
        return -EPERM;
    *page = event->page = sys_map_memory(size);
    event->page->data_offset = sys_page_size();
    event->page->data_size = size - sys_page_size();
    event->woken_at = 0;
    mapped_pages += pages;
    reschedule();
    return 0;
}

static int set_signal(struct event *event, pid_t tid, int signal)
{
    if (event == NULL)
        return -EBADF;
    event->signal_tid = tid;
    event->signal = signal;
    return 0;
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    SERVE(SCRIPTED_OPEN, add_event(attr, tid, cpu, leader));
}

static int control_event(int fd, unsigned long request, uintptr_t argument)
{
    SERVE(SCRIPTED_IOCTL, control(event_of(fd), request, argument));
}

static ssize_t read_event(int fd, void *values, size_t size)
{
    SERVE(SCRIPTED_READ, copy_values(event_of(fd), values, size));
}

static int map_event(int fd, size_t size, struct perf_event_mmap_page **page)
{
    SERVE(SCRIPTED_MAP, add_page(event_of(fd), size, page));
}

static int signal_samples(int fd, pid_t tid, int signal)
{
    SERVE(SCRIPTED_SIGNAL, set_signal(event_of(fd), tid, signal));
}

static void unmap_event(struct perf_event_mmap_page *page, size_t size)
{
    const sigset_t mask = script_lock();

    FOR_EACH_EVENT (event)
        if (event->page == page)
            event->page = NULL;
    mapped_pages -= size / sys_page_size();
    sys_unmap(page, size);
    script_unlock(&mask);
}

/* As on Linux, looking takes the wake-up away, and a hang-up stays. */
static bool has_ended(int fd)
{
    const sigset_t mask = script_lock();
    const struct event *event = event_of(fd);
    const bool ended = event != NULL && (event->ended || event->output->page == NULL);
    eventfd_t wake_ups;

    if (!ended)
        SYS(read, fd, &wake_ups, sizeof(wake_ups));
    script_unlock(&mask);
    return ended;
}

static void close_event(int fd)
{
    const sigset_t mask = script_lock();
    struct event *event = event_of(fd);

    assert(event != NULL && "the library closed what it had not opened");
    forget(event);
    own_fd_close(&fd);
    reschedule();
    script_unlock(&mask);
}

struct scripted_machine *scripted_use(const struct scripted_machine *preset)
{
    static const struct kernel_ops OPERATIONS = {
        .open = open_event,
        .ioctl = control_event,
        .read = read_event,
        .map = map_event,
        .unmap = unmap_event,
        .signal_samples = signal_samples,
        .has_ended = has_ended,
        .close = close_event,
        .read_text = script_read_text,
    };

    script.machine = *preset;
    kernel = &OPERATIONS;
    return &script.machine;
}

void scripted_fail(enum scripted_call call, unsigned nth, int error)
{
    const sigset_t mask = script_lock();

    calls[call].until_failure = nth;
    calls[call].error = error;
    script_unlock(&mask);
}

bool scripted_failure_is_pending(enum scripted_call call)
{
    const sigset_t mask = script_lock();
    const bool pending = calls[call].until_failure > 0;

    script_unlock(&mask);
    return pending;
}

unsigned scripted_calls(enum scripted_call call)
{
    return calls[call].made;
}

size_t scripted_mapped_pages(void)
{
    return mapped_pages;
}

unsigned scripted_open_events(void)
{
    const sigset_t mask = script_lock();
    unsigned count = 0;

    FOR_EACH_EVENT (event)
        count++;
    script_unlock(&mask);
    return count;
}

const struct perf_event_attr *scripted_hardware_event(unsigned nth)
{
    const sigset_t mask = script_lock();
    const struct perf_event_attr *found = NULL;

    FOR_EACH_EVENT (event)
        if (found == NULL && (event->core != NO_CORE || is_ibs(event)) && nth-- == 0)
            found = &event->attr;
    script_unlock(&mask);
    return found;
}
