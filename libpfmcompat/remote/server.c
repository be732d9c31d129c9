/* Receives, checks and answers the calls that other processes make on this engine's contexts. */
#include "remote/server.h"

#include "remote/protocol.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define ANSWER_ATTEMPTS 20

int remote_prepare(int given_end, int our_end, pid_t service_tid)
{
    const int mark = REMOTE_MARK | service_tid;
    const int on = 1;
    int result = SYS_INT(setsockopt, given_end, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof(mark));

    /* Nobody sends a request to an engine that has no service thread. */
    if (result == 0 && service_tid != 0)
        result = SYS_INT(setsockopt, our_end, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on));
    return result < 0 ? own_fd_refuse(-result, "a context's socket") : 0;
}

bool remote_receive(int socket, struct remote_request *request)
{
    struct wire_request wire;
    struct ucred sender;

    if (packet_receive_from(socket, &wire, sizeof(wire), request->fds, &sender) !=
            (ssize_t)sizeof(wire) ||
        wire.protocol != REMOTE_PROTOCOL || request->fds[REMOTE_FD_ANSWER] < 0) {
        packet_close(request->fds);
        return false;
    }
    request->caller = (struct caller){wire.tid, sender.pid, wire.fd};
    request->user = sender.uid;
    request->call = (struct call){
        .op = wire.op < CALL_OP_COUNT ? (enum call_op)wire.op : CALL_OP_COUNT,
        .arg = wire.arg,
        .size = wire.size,
        .descriptor = -1,
    };
    return true;
}

/* The peer could shrink an unsealed file, and this process would die of SIGBUS. */
static int map_data(struct call *call, int fd)
{
    const int seals = SYS_INT(fcntl, fd, F_GET_SEALS);

    if (call->size > REMOTE_MAX_DATA || seals < 0 || (seals & F_SEAL_SHRINK) == 0 ||
        SYS(lseek, fd, 0L, SEEK_END) < (long)call->size)
        return set_error(EINVAL, "the call's data did not come as the protocol has it");
    if (sys_map(call->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, &call->data) < 0)
        return set_error(ENOMEM, "the context's process has no memory for the call's data");
    return 0;
}

int remote_unpack(struct remote_request *request)
{
    const int answer = request->fds[REMOTE_FD_ANSWER];
    const int data = request->fds[REMOTE_FD_DATA];

    /* A caller that has given up must not have its call take effect later. */
    if (sys_poll(answer, 0, 0) != 0)
        return set_error(ECANCELED, "the caller has gone");
    if (data == -EMFILE)
        return own_fd_refuse(EMFILE, "another process's call");
    /* The kernel has translated the pid but not the tid, which must name a thread of the sender. */
    if (call_chooses_events(request->call.op) &&
        SYS(tgkill, request->caller.pid, request->caller.tid, 0L) < 0 && errno != EPERM)
        return set_error(EINVAL, "a context cannot be set up from another pid namespace than its "
                                 "creator's");
    return data < 0 || request->call.size == 0 ? 0 : map_data(&request->call, data);
}

/* The call has taken effect, so its caller must not be left to think that it was dropped. */
static void send_answer(int socket, const struct wire_answer *answer, const int given[PACKET_FDS])
{
    for (int attempt = 0; attempt < ANSWER_ATTEMPTS; attempt++) {
        const int result = packet_send(socket, answer, sizeof(*answer), given);
        if (result != -ENOMEM && result != -ENOBUFS)
            return;
        sys_sleep(NS_PER_MS);
    }
    log_warn("the kernel has no memory for the answer to another process's call, which may have "
             "taken effect although it fails");
}

void remote_answer(struct remote_request *request, int64_t result)
{
    const int given[PACKET_FDS] = {request->call.descriptor, -1};
    struct wire_answer answer = {.result = result};
    struct text explanation = TEXT_IN(answer.explanation);

    if (result < 0)
        text_add(&explanation, "%s", log_last_error());
    if (request->call.data != NULL)
        sys_unmap(request->call.data, request->call.size);
    send_answer(request->fds[REMOTE_FD_ANSWER], &answer, given);
    packet_close(given);
    packet_close(request->fds);
}
