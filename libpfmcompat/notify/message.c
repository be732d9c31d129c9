#include "engine/messages.h"

#include "engine/buffer.h"
#include "engine/program_end.h"
#include "engine/recipient.h"
#include "engine/target.h"
#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/socket.h>

static void (*before_message)(void);

void engine_call_before_messages(void (*prepare)(void))
{
    before_message = prepare;
}

/* A reader may wait for nothing else, so the end message goes in even when the queue is full. */
static long send_past_limit(int socket, const void *message, size_t size)
{
    int limit = 0;
    socklen_t limit_size = sizeof(limit);

    /* The kernel doubles what it is given. */
    SYS(getsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, &limit_size);
    SYS(setsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, limit_size);

    const long sent = SYS(sendto, socket, message, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);
    limit /= 2;
    SYS(setsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, limit_size);
    return sent;
}

static bool send_message(struct context *context, const pfarg_ovfl_msg_t *content)
{
    pfmc_msg_t message = {.msg.pfm_ovfl_msg = *content};
    const bool is_long = has_flag(context, PFMC_FL_LONG_MSG);

    if (is_long && has_buffer(context) && context->creator == getpid())
        buffer_locate(&context->buffer, &message.buffer);
    context->has_messages = true;
    if (before_message != NULL)
        before_message();

    const size_t size = is_long ? sizeof(message) : sizeof(message.msg);
    long sent = SYS(sendto, context->socket, &message, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);
    if ((sent == -EAGAIN || sent == -ENOMEM || sent == -ENOBUFS) &&
        content->msg_type == PFM_MSG_END)
        sent = send_past_limit(context->socket, &message, size);
    if (sent == -EAGAIN)
        log_warn(
            "a context's queue is full, so its notifications are lost and it stays masked: read "
            "the messages, or create it with PFM_FL_OVFL_NO_MSG");
    else if (sent < 0 && sent != -EPIPE && sent != -ECONNRESET)
        log_warn(
            "the kernel refused a context's message with %s, so its notifications are lost and "
            "it stays masked until it is loaded again",
            text_errno((int)-sent));
    return sent > 0;
}

static bool take_message(int program_end)
{
    char byte;

    return SYS(recvfrom, program_end, &byte, 1L, MSG_DONTWAIT, NULL, NULL) > 0;
}

/*
 * Old programs give F_SETOWN a thread id and expect that thread to be signalled. The kernel shows
 * such an owner as process 0, or as the process if it is the main thread.
 */
static bool names_target_loosely(const struct context *context, int program_end)
{
    struct f_owner_ex owner;

    return SYS(fcntl, program_end, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_PID &&
           (owner.pid == 0 || owner.pid == context->target.tid);
}

/*
 * In this process a look at the number is cheaper than a copy. Another thread may close or reuse
 * the number meanwhile, so any answer but the target itself is checked on a copy.
 */
static bool is_steered(const struct context *context)
{
    struct f_owner_ex owner;

    return context->target.in_this_process && context->holder.pid == context->target.pid &&
           SYS(fcntl, context->holder.fd, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_TID &&
           owner.pid == context->target.tid &&
           sys_socket_inode(context->holder.fd) == context->inode;
}

/* Leaves the signal out if it would kill the program. */
static bool send_harmlessly(struct context *context, int program_end,
                            const pfarg_ovfl_msg_t *content)
{
    struct f_owner_ex owner;
    const bool silences = program_end >= 0 && SYS(fcntl, program_end, F_GETOWN_EX, &owner) == 0 &&
                          !recipient_survives_signal(context, program_end, &owner);

    if (silences)
        SYS(fcntl, program_end, F_SETOWN_EX, &((struct f_owner_ex){F_OWNER_TID, 0}));
    const bool sent = send_message(context, content);
    if (silences)
        SYS(fcntl, program_end, F_SETOWN_EX, &owner);
    return sent;
}

bool messages_notify(struct context *context, const pfarg_ovfl_msg_t *overflow)
{
    const bool signal_only = has_flag(context, PFM_FL_OVFL_NO_MSG);
    const bool steers = is_self_loaded(context) && !is_steered(context);
    /* First: an exec drops the image before the handlers, and a borrow waits until it has done
     * both. */
    const bool has_new_image = target_has_new_image(&context->target);
    const int program_end = signal_only || steers ? program_end_borrow(context) : -1;

    if (steers && program_end >= 0 && names_target_loosely(context, program_end))
        SYS(fcntl, program_end, F_SETOWN_EX,
            &((struct f_owner_ex){F_OWNER_TID, context->target.tid}));

    /* A context whose engine is elsewhere outlives an exec, and the handler does not. */
    const bool sent = has_new_image ? send_harmlessly(context, program_end, overflow)
                                    : send_message(context, overflow);
    if (program_end < 0) {
        if (sent && signal_only)
            log_warn(
                "the process that holds a context with PFM_FL_OVFL_NO_MSG cannot be reached, so "
                "its messages stay queued");
        return sent;
    }
    if (sent && signal_only)
        take_message(program_end);
    SYS(close, program_end);
    return sent;
}

/* PAPI asks for a real-time signal on every context, and has a handler only while it samples. */
void messages_send_end(struct context *context)
{
    const int program_end = program_end_borrow(context);

    /* With no descriptor free for a copy, the signal is as deadly. */
    send_harmlessly(context, program_end >= 0 ? program_end : program_end_number(context),
                    &(pfarg_ovfl_msg_t){.msg_type = PFM_MSG_END});
    if (program_end >= 0)
        SYS(close, program_end);
}

void messages_discard(struct context *context)
{
    const int program_end = context->has_messages ? program_end_borrow(context) : -1;
    if (program_end < 0)
        return;

    while (take_message(program_end)) {
    }
    SYS(close, program_end);
    context->has_messages = false;
}
