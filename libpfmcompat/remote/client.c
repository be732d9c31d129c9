/* Makes a call on a context whose engine is in another process, and waits for the answer. */
#include "remote/remote.h"

#include "remote/protocol.h"
#include "support/own_fd.h"
#include "support/packet.h"
#include "support/sys.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define LIVENESS_CHECK_MS 20
#define PURPOSE           "a call on another process's context"

static int option_of(int fd, int name)
{
    int value = 0;
    socklen_t size = sizeof(value);

    return SYS(getsockopt, fd, SOL_SOCKET, name, &value, &size) == 0 ? value : 0;
}

bool remote_is_context(int fd)
{
    return (option_of(fd, SO_RCVLOWAT) & ~REMOTE_TID_MASK) == REMOTE_MARK &&
           option_of(fd, SO_TYPE) == SOCK_SEQPACKET;
}

/* Returns 0 while a thread of the context's process serves `fd`, and else a refusal. */
static int check_engine(int fd)
{
    const pid_t tid = option_of(fd, SO_RCVLOWAT) & REMOTE_TID_MASK;
    struct ucred engine = {0};
    socklen_t size = sizeof(engine);

    SYS(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &engine, &size);
    if (sys_poll(fd, 0, 0) > 0 ||
        (engine.pid > 0 && tid != 0 && SYS(tgkill, engine.pid, tid, 0L) == -ESRCH))
        return set_error(EBADF,
                         "the context has ended, as it does when its creator exits or calls exec");
    if (tid == 0)
        return log_error(EBADF, "the context's creator does not know that this process has its "
                                "descriptor: pass it on by fork, posix_spawn or sendmsg");
    return 0;
}

/* These calls return how much data they wrote. The others read their data, and may change it. */
static bool only_receives(enum call_op op)
{
    return op == CALL_DRAIN || op == CALL_DRAIN_SIDEBAND || op == CALL_LIST_PMCS ||
           op == CALL_LIST_PMDS || op == CALL_LIST_SETS || op == CALL_COPY_BUFFER;
}

struct exchange {
    int answers[PACKET_FDS]; /* the caller's end, and the engine's */
    int memfd;
    void *data;
    size_t size;
    uint64_t deadline;
};

static int share_data(struct exchange *exchange, const struct call *call)
{
    exchange->memfd = sys_sealed_memfd("pfmcompat-call", exchange->size, 0, &exchange->data);
    if (exchange->memfd == -EFBIG)
        return log_error(ENOMEM, PURPOSE " needs a file of %zu bytes: raise ulimit -f",
                         exchange->size);
    if (exchange->memfd < 0)
        return own_fd_refuse(-exchange->memfd, PURPOSE);
    if (!only_receives(call->op))
        memcpy(exchange->data, call->data, exchange->size);
    return 0;
}

static int check_patience(int fd, const struct exchange *exchange)
{
    const int result = check_engine(fd);

    if (result == 0 && sys_now_ns() >= exchange->deadline)
        return set_error(ETIMEDOUT, "the context's process does not answer: it may be stopped");
    return result;
}

static int send_request(int fd, struct exchange *exchange, const struct wire_request *request)
{
    const int fds[PACKET_FDS] = {exchange->answers[1], exchange->memfd};
    int result;

    while ((result = packet_send(fd, request, sizeof(*request), fds)) == -EAGAIN) {
        if ((result = check_patience(fd, exchange)) < 0)
            return result;
        sys_sleep(NS_PER_MS);
    }
    own_fd_close(&exchange->answers[1]);
    if ((result == -EPIPE || result == -ECONNRESET) && check_engine(fd) < 0)
        return -EBADF;
    return result < 0 ? own_fd_refuse(-result, PURPOSE) : 0;
}

static int64_t await_answer(int fd, const struct exchange *exchange, struct call *call)
{
    struct wire_answer answer;
    int given[PACKET_FDS];
    ssize_t size;

    while ((size = packet_receive(exchange->answers[0], &answer, sizeof(answer), given)) ==
           -EAGAIN) {
        if (sys_poll(exchange->answers[0], POLLIN, LIVENESS_CHECK_MS) > 0)
            continue;

        const int result = check_patience(fd, exchange);
        if (result < 0)
            return result;
    }
    /* The kernel gives end of file if the answer and the hang-up both come during a receive. */
    if (size == 0)
        size = packet_receive(exchange->answers[0], &answer, sizeof(answer), given);

    const bool is_whole = size == (ssize_t)sizeof(answer);
    if (is_whole && answer.result >= 0 && call->op == CALL_MAP_BUFFER) {
        call->descriptor = given[0];
        own_fd_close(&given[1]);
        return call->descriptor >= 0 ? 0 : own_fd_refuse(EMFILE, "mapping a buffer");
    }
    packet_close(given);
    if (!is_whole)
        return check_engine(fd) < 0 ? -EBADF
                                    : set_error(EBADF, "the context's process dropped the call: it "
                                                       "has ended, or has no descriptor free");
    if (answer.result >= 0)
        return answer.result;
    return set_error(answer.result < -EHWPOISON ? EPROTO : (int)-answer.result, "%.*s",
                     (int)sizeof(answer.explanation) - 1, answer.explanation);
}

static int64_t take_data(const struct exchange *exchange, struct call *call, int64_t result)
{
    const bool fits = result >= 0 && (uint64_t)result <= exchange->size;

    if (result > 0 && (!only_receives(call->op) || (call->op == CALL_DRAIN && !fits)))
        return set_error(EPROTO, "the context's process gave an impossible answer");
    if (call->data != NULL && exchange->data != NULL && (fits || !only_receives(call->op)))
        memcpy(call->data, exchange->data,
               only_receives(call->op) ? (size_t)result : exchange->size);
    return result;
}

static int64_t call_once(int fd, const struct caller *caller, struct call *call, int timeout_ms)
{
    const bool is_clipped = only_receives(call->op) && call->size > REMOTE_MAX_DATA;
    struct exchange exchange = {
        .answers = {-1, -1},
        .memfd = -1,
        .size = is_clipped ? REMOTE_MAX_DATA : call->size,
        .deadline = timeout_ms < 0 ? UINT64_MAX : sys_now_ns() + (uint64_t)timeout_ms * NS_PER_MS,
    };
    const struct wire_request request = {.protocol = REMOTE_PROTOCOL,
                                         .arg = call->arg,
                                         .size = exchange.size,
                                         .op = call->op,
                                         .tid = caller->tid,
                                         .fd = caller->fd};

    int64_t result = SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, exchange.answers);
    if (result < 0)
        return own_fd_refuse((int)-result, PURPOSE);
    if (call->data != NULL && call->size > 0)
        result = share_data(&exchange, call);
    if (result == 0 && (result = send_request(fd, &exchange, &request)) == 0)
        result = take_data(&exchange, call, await_answer(fd, &exchange, call));
    if (exchange.data != NULL)
        sys_unmap(exchange.data, exchange.size);
    own_fd_close(&exchange.memfd);
    packet_close(exchange.answers);
    return result;
}

int64_t remote_call(int fd, const struct caller *caller, struct call *call, int timeout_ms)
{
    if (option_of(fd, SO_RCVLOWAT) == REMOTE_MARK && check_engine(fd) < 0)
        return -EBADF;

    /* The engine answers ERESTART so that the caller's overflow handler runs before the call. */
    int64_t result = -ERESTART;
    while (result == -ERESTART)
        result = call_once(fd, caller, call, timeout_ms);
    return result;
}
