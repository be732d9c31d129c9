/* Makes calls on a node's context, wherever its engine is. */
#include "node.h"
#include "remote/remote.h"

#include <stdio.h>
#include <sys/socket.h>

#define ANSWER_MS 2000
/* The kernel queues the writers of one file, so their waits add up. */
#define STALLED_ANSWER_MS 200

#define FIRST_ANSWER_ROOM 8192
#define FETCH_ATTEMPTS    20

/* This failure is logged, since there may be no `error` file, or no memory to fill the file. */
int no_memory(void)
{
    return log_error(ENOMEM, "pfmfs is out of memory");
}

static int has_ended(void)
{
    return set_error(ENOENT, "the context has ended");
}

/* pfmfs is the caller, whoever uses the file, so a target never counts as monitoring itself. */
static int64_t call_own(struct node *node, struct call *call)
{
    pthread_rwlock_rdlock(&node->in_use);
    const struct caller caller = {.tid = gettid(), .pid = getpid(), .fd = node->fd};
    const int64_t result = caller.fd < 0 ? has_ended() : engine_call(node->id, &caller, call);
    pthread_rwlock_unlock(&node->in_use);
    return result;
}

/* FUSE takes only a valid errno, and gives ENOSYS and EINTR meanings of its own. */
static bool is_plain_failure(int64_t result)
{
    return result >= -EHWPOISON && result != -ENOSYS && result != -EINTR;
}

static int64_t call_program(struct node *node, struct call *call)
{
    const struct caller caller = {.tid = gettid(), .pid = getpid(), .fd = -1};
    const int64_t result =
        remote_call(node->fd, &caller, call, node->stalled ? STALLED_ANSWER_MS : ANSWER_MS);

    node->stalled = result == -ETIMEDOUT;
    if (result == -ETIMEDOUT)
        return set_error(ETIMEDOUT, "process %d does not answer: it may be stopped", node->program);
    if (result == -EBADF)
        return has_ended();
    if (result < 0 && !is_plain_failure(result))
        return set_error(EPROTO, "process %d answered with error %ld", node->program, result);
    return result;
}

int64_t node_call(struct node *node, struct call *call)
{
    if (node->ended)
        return has_ended();
    return node->program == 0 ? call_own(node, call) : call_program(node, call);
}

static int call_for_effect(struct node *node, struct call call)
{
    const int64_t result = node_call(node, &call);

    return result < 0 ? (int)result : 0;
}

int node_do(struct node *node, enum call_op op, uint64_t arg)
{
    return call_for_effect(node, (struct call){.op = op, .arg = arg});
}

int node_send(struct node *node, enum call_op op, void *data, size_t size)
{
    return call_for_effect(node, (struct call){.op = op, .arg = size, .data = data, .size = size});
}

static bool makes_sense(const struct context_status *status)
{
    return status->state <= CONTEXT_MASKED && status->buffer.format < BUFFER_FORMAT_COUNT &&
           status->buffer.size <= MAX_BUFFER_SIZE;
}

int node_status(struct node *node, struct context_status *status)
{
    *status = (struct context_status){0};

    const int result = node_send(node, CALL_STATUS, status, sizeof(*status));
    if (result == 0 && !makes_sense(status))
        return set_error(EPROTO, "process %d sent a status that makes no sense", node->program);
    return result;
}

/* A program sends its context's last values just before it hangs up, unless it is killed. */
static struct answer farewell_of(struct node *node)
{
    pthread_mutex_lock(&node->lock);
    /* The first attempt only clears the error that a request left unread by the program causes. */
    for (int attempt = 0; attempt < 2 && node->program != 0 && node->farewell.data == NULL;
         attempt++) {
        const ssize_t size = recv(node->fd, NULL, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
        void *packet = size >= (ssize_t)sizeof(struct context_status) ? malloc((size_t)size) : NULL;

        if (packet != NULL && recv(node->fd, packet, (size_t)size, MSG_DONTWAIT) == size &&
            makes_sense(packet))
            node->farewell = (struct answer){packet, (size_t)size};
        else
            free(packet);
    }
    const struct answer farewell = node->farewell;
    pthread_mutex_unlock(&node->lock);
    return farewell;
}

int node_last_status(struct node *node, struct context_status *status)
{
    const int result = node_status(node, status);
    const void *last = result == -ENOENT ? farewell_of(node).data : NULL;

    if (last != NULL)
        memcpy(status, last, sizeof(*status));
    return last != NULL ? 0 : result;
}

static int fetch(struct node *node, enum call_op op, struct answer *answer)
{
    size_t room = FIRST_ANSWER_ROOM;

    *answer = (struct answer){NULL, 0};
    for (int attempt = 0; attempt < FETCH_ATTEMPTS; attempt++) {
        struct call call = {.op = op, .data = calloc(1, room), .size = room};
        if (call.data == NULL)
            return no_memory();

        const int64_t size = node_call(node, &call);
        if (size >= 0 && (size_t)size <= room) {
            *answer = (struct answer){call.data, (size_t)size};
            return 0;
        }
        free(call.data);
        if (size < 0)
            return (int)size;
        if ((uint64_t)size > MAX_BUFFER_SIZE)
            break;
        /* The answer may grow before the next call. */
        room = (uint64_t)size < MAX_BUFFER_SIZE / 2 ? 2 * (size_t)size : MAX_BUFFER_SIZE;
    }
    return set_error(EPROTO, "process %d announces an answer that is too large", node->program);
}

int node_fetch(struct node *node, enum call_op op, struct answer *answer)
{
    const int result = fetch(node, op, answer);
    const struct answer last =
        result == -ENOENT && op == CALL_LIST_PMDS ? farewell_of(node) : (struct answer){0};
    if (last.data == NULL)
        return result;

    const size_t size = last.size - sizeof(struct context_status);
    void *rows = malloc(size + 1);
    if (rows == NULL)
        return no_memory();
    *answer = (struct answer){memcpy(rows, (char *)last.data + last.size - size, size), size};
    return 0;
}

int node_buffer_file(struct node *node, uint64_t size)
{
    struct call call = {.op = CALL_MAP_BUFFER, .arg = size, .descriptor = -1};
    const int64_t result = node_call(node, &call);
    if (result < 0)
        return (int)result;

    /* Any other kind of file could block a read, and a file that shrinks would fault a mapping. */
    struct stat file;
    const int seals = fcntl(call.descriptor, F_GET_SEALS);
    if (seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(call.descriptor, &file) == 0 &&
        (uint64_t)file.st_size >= MAX(size, sizeof(pfm_dfl_smpl_hdr_t)))
        return call.descriptor;
    close(call.descriptor);
    return set_error(EPROTO, "process %d sent no memory file", node->program);
}

void node_note_command(struct node *node, pid_t pid)
{
    char path[32];
    char words[sizeof(node->command)];

    snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);

    const ssize_t length = sys_read_text(path, words, sizeof(words));
    if (length <= 0)
        return;
    for (ssize_t i = 0; i < length - 1; i++)
        if (words[i] == '\0')
            words[i] = ' ';
    pthread_mutex_lock(&node->lock);
    text_add(&(struct text){node->command, sizeof(node->command), 0}, "%s", words);
    pthread_mutex_unlock(&node->lock);
}

int node_message(struct node *node, pfarg_msg_t *message, int flags)
{
    pthread_rwlock_rdlock(&node->in_use);
    const bool is_open = node->fd >= 0;
    const ssize_t size =
        is_open ? recv(node->fd, message, sizeof(*message), flags | MSG_DONTWAIT) : 0;
    pthread_rwlock_unlock(&node->in_use);

    if (size == 0)
        return has_ended();
    return size == sizeof(*message) ? 0 : -EAGAIN;
}

static void wake(struct node *node, bool wakes_all)
{
    pthread_mutex_lock(&node->lock);
    node->changes++;
    if (wakes_all)
        pthread_cond_broadcast(&node->changed);
    (wakes_all ? pthread_cond_broadcast : pthread_cond_signal)(&node->sampled);
    FOR_EACH_LINK (link, &node->pollers)
        fuse_lowlevel_notify_poll(OWNER_OF(link, struct poller, among_pollers)->kernel_handle);
    pthread_mutex_unlock(&node->lock);
}

void node_wake(struct node *node)
{
    wake(node, true);
}

void node_wake_one(struct node *node)
{
    wake(node, false);
}

/* The value is a user's or a peer's text, which must not forge a line or drive a terminal. */
static char *add_field(char *end, const char *key, const char *value)
{
    struct text text = text_in(end, strlen(key) + 4 * strlen(value) + 2);

    text_add(&text, "%s %s", key, value);
    return stpcpy(end + text.length, "\n");
}

int node_fail(struct node *node, const char *key, const char *subject, int error)
{
    const size_t room_for_keys = 64;
    char *report = malloc(4 * (strlen(subject) + EXPLANATION_SIZE) + room_for_keys);

    if (report != NULL) {
        char *end = add_field(report, key, subject);
        end = add_field(end, "errno", text_errno(-error));
        add_field(end, "reason", log_last_error());
    }
    pthread_mutex_lock(&node->lock);
    free(node->error);
    node->error = report;
    pthread_mutex_unlock(&node->lock);
    return error;
}
