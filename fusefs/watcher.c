/* Follows what happens outside the mount: messages arrive, and programs' contexts come and go. */
#include "node.h"
#include "support/own_fd.h"

#include <poll.h>
#include <sys/epoll.h>

/* An event's tag holds its origin, and above that a descriptor or a node's number. */
enum origin {
    FROM_LISTENER,
    FROM_CONNECTION,
    FROM_NODE,
    ORIGINS
};

static pthread_mutex_t handling = PTHREAD_MUTEX_INITIALIZER;
static int events = -1;

static int watch(int fd, uint32_t interest, enum origin origin, uint64_t subject)
{
    struct epoll_event event = {.events = interest, .data.u64 = subject * ORIGINS + origin};

    if (epoll_ctl(events, EPOLL_CTL_ADD, fd, &event) != 0)
        return own_fd_refuse_watch(errno);
    return 0;
}

int watcher_start(int listener)
{
    events = epoll_create1(EPOLL_CLOEXEC);
    if (events < 0)
        return own_fd_refuse(errno, "pfmfs's event loop");

    /* The listener is edge-triggered, so that a lack of descriptors makes no busy loop. */
    const int result =
        listener < 0 ? 0 : watch(listener, EPOLLIN | EPOLLET, FROM_LISTENER, (uint64_t)listener);
    return result < 0 ? result : events;
}

int watcher_add(struct node *node)
{
    const uint32_t interest = node->program == 0 ? EPOLLIN | EPOLLET : EPOLLRDHUP | EPOLLONESHOT;
    const int result = watch(node->fd, interest, FROM_NODE, node->number);

    if (result < 0)
        node_end(node);
    return result;
}

static void on_node(uint64_t number)
{
    struct node *node = node_numbered(number);

    if (node != NULL && node->program != 0)
        node_end(node);
    else if (node != NULL)
        node_wake(node);
    node_put(node);
}

static void on_connection(int connection)
{
    struct node *node = NULL;

    if (handover_receive(connection, &node) == 0)
        watcher_add(node);
    node_put(node);
    close(connection);
}

static void on_listener(int listener)
{
    int connection;

    while ((connection = handover_accept(listener)) >= 0) {
        if (sys_poll(connection, POLLIN, 0) != 0)
            on_connection(connection);
        else if (watch(connection, EPOLLIN, FROM_CONNECTION, (uint64_t)connection) < 0)
            close(connection);
    }
}

static void handle(uint64_t tag)
{
    const uint64_t subject = tag / ORIGINS;

    switch (tag % ORIGINS) {
    case FROM_LISTENER:
        on_listener((int)subject);
        break;
    case FROM_CONNECTION:
        on_connection((int)subject);
        break;
    default:
        on_node(subject);
    }
}

void watcher_catch_up(void)
{
    /* The rounds suffice for a full backlog, and keep busy programs from holding the caller. */
    const int most_rounds = 64;
    struct epoll_event ready[64];
    int count = 1;

    pthread_mutex_lock(&handling);
    for (int round = 0; round < most_rounds && count > 0; round++) {
        count = epoll_wait(events, ready, (int)COUNT_OF(ready), 0);
        for (int i = 0; i < count; i++)
            handle(ready[i].data.u64);
    }
    pthread_mutex_unlock(&handling);
}
