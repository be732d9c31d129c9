/* Serves `ctl`: gathers the written bytes into lines, and decides when each line runs. */
#include "ctl/ctl.h"
#include "support/proc.h"

#include <semaphore.h>

#define DEADLINE_SECONDS 10

struct ctl {
    struct handle handle;

    sem_t idle; /* guards the fields below; the thread that runs the lines gives it back */

    pid_t writer;
    uint64_t position; /* of the file, after the latest write that succeeded */
    char *input;
    size_t input_size;

    char line[MAX_LINE + 1]; /* so far */
    size_t length;
    int skipping; /* the errno of a failure that took the start of the current line with it */
};

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

static int fail_line(struct ctl *ctl, int error)
{
    ctl->line[ctl->length] = '\0';
    ctl->length = 0;
    return node_fail(ctl->handle.node, "line", ctl->line, error);
}

static int run_line(struct ctl *ctl)
{
    ctl->line[ctl->length] = '\0';

    const int result = command_run(ctl->handle.node, ctl->writer, ctl->line);
    if (result < 0)
        return fail_line(ctl, result);
    ctl->length = 0;
    return 0;
}

static int take_byte(struct ctl *ctl, char byte)
{
    if (ends_line(byte))
        return run_line(ctl);
    if (byte == '\0')
        return fail_line(ctl, set_error(EINVAL, "the line holds a NUL byte: write ASCII or UTF-8, "
                                                "not UTF-16, and end each command with a newline"));
    if (ctl->length == MAX_LINE)
        return fail_line(ctl, set_error(E2BIG, "a line may have at most %d bytes", MAX_LINE));
    ctl->line[ctl->length++] = byte;
    return 0;
}

/*
 * A failure drops the rest of its write, since `start` must not follow a failed `load`. If the
 * dropped bytes end inside a line, the rest of that line fails too: "start" may be half of
 * "restart".
 */
static int take_input(struct ctl *ctl)
{
    int result = ctl->skipping;

    for (size_t i = 0; result == 0 && i < ctl->input_size; i++)
        result = take_byte(ctl, ctl->input[i]);
    ctl->skipping = ends_line(ctl->input[ctl->input_size - 1]) ? 0 : result;
    return result;
}

static void *run_input(void *data)
{
    struct ctl *ctl = data;
    struct node *node = ctl->handle.node;

    pthread_mutex_lock(&node->commands);
    const intptr_t result = take_input(ctl);
    pthread_mutex_unlock(&node->commands);

    mirrors_refresh(node);
    node_wake(node);
    free(ctl->input);
    sem_post(&ctl->idle);
    return (void *)result;
}

/*
 * The lines run on another thread, so that the writer can be let go. A `load` waits while its
 * target is in exec, and that exec may be waiting to close its copy of this very file.
 */
static int submit(struct ctl *ctl, const char *data, size_t size)
{
    struct timespec deadline;
    pthread_t runner;
    void *result;

    ctl->input = malloc(size);
    ctl->input_size = size;
    if (ctl->input == NULL) {
        const int error = fail_line(ctl, no_memory());
        ctl->skipping = ends_line(data[size - 1]) ? 0 : error;
        sem_post(&ctl->idle);
        return error;
    }
    memcpy(ctl->input, data, size);
    if (pthread_create(&runner, NULL, run_input, ctl) != 0)
        return (int)(intptr_t)run_input(ctl);

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += DEADLINE_SECONDS;
    if (pthread_timedjoin_np(runner, &result, &deadline) == 0)
        return (int)(intptr_t)result;
    pthread_detach(runner);
    return node_fail(ctl->handle.node, "file", "ctl",
                     set_error(EINPROGRESS, "the commands have taken %d seconds, and still run",
                               DEADLINE_SECONDS));
}

static void wait_until_idle(struct ctl *ctl)
{
    while (sem_wait(&ctl->idle) != 0) {
    }
}

static int write_ctl(struct handle *handle, pid_t writer, const char *data, size_t size,
                     uint64_t offset)
{
    struct ctl *ctl = (struct ctl *)handle;

    if (size == 0)
        return 0;
    wait_until_idle(ctl);
    ctl->writer = writer;
    ctl->position = offset + size;
    return submit(ctl, data, size);
}

static bool is_this_file(int fd, const void *data)
{
    const struct ctl *ctl = data;
    char path[64];
    char fdinfo[256];

    snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", ctl->handle.opener, fd);

    const ssize_t length = sys_read_text(path, fdinfo, sizeof(fdinfo));
    if (length <= 0)
        return sys_is_resource_error(length);

    const char *inode = strstr(fdinfo, "\nino:");
    return inode != NULL && text_number(inode + strlen("\nino:"), 10) == ctl->handle.inode &&
           text_number(fdinfo + strlen("pos:"), 10) == ctl->position;
}

/*
 * The kernel reports every close, a child's or a duplicate's too, but not which is the last. In
 * doubt an unended line waits for the release, since the line may be only half written.
 */
static bool opener_has_it_open(const struct ctl *ctl)
{
    const int found = proc_find(ctl->handle.opener, "fdinfo", is_this_file, ctl);

    return found >= 0 || sys_is_resource_error(found);
}

static int flush_ctl(struct handle *handle)
{
    struct ctl *ctl = (struct ctl *)handle;

    if (sem_trywait(&ctl->idle) != 0)
        return 0;
    if (ctl->length > 0 && !opener_has_it_open(ctl))
        return submit(ctl, "\n", 1);
    sem_post(&ctl->idle);
    return 0;
}

/* The release comes after the last close has returned, so only `error` can tell of a failure. */
static void release_ctl(struct handle *handle)
{
    struct ctl *ctl = (struct ctl *)handle;

    wait_until_idle(ctl);
    if (ctl->length > 0) {
        submit(ctl, "\n", 1);
        wait_until_idle(ctl);
    }
}

static int open_ctl(struct handle *handle)
{
    return sem_init(&((struct ctl *)handle)->idle, 0, 1);
}

const struct file_kind CTL_KIND = {
    .handle_size = sizeof(struct ctl),
    .open = open_ctl,
    .write = write_ctl,
    .flush = flush_ctl,
    .release = release_ctl,
};
