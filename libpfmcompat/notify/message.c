/* Sends a context's messages. */
#include "notify/notify.h"

#include "proto/short_message.h"
#include "support/log.h"
#include "support/loop.h"
#include "support/sys.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* A monitor that makes calls all the time hides its mask at most looks. */
#define END_PATIENCE_NS NS_PER_S

static void (*before_message)(void);

void message_call_before(void (*prepare)(void))
{
    before_message = prepare;
}

/* A reader may wait for nothing else, so the end message goes in even when the queue is full. */
static long send_past_limit(int socket, const void *message, size_t size)
{
    int limit = 0;
    socklen_t limit_size = sizeof(limit);

    /* The kernel doubles the limit that it is given. */
    SYS(getsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, &limit_size);
    SYS(setsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, limit_size);

    const long sent = SYS(sendto, socket, message, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);
    limit /= 2;
    SYS(setsockopt, socket, SOL_SOCKET, SO_SNDBUF, &limit, limit_size);
    return sent;
}

static bool send_message(struct context *context, const pfmc_msg_t *content)
{
    const int socket = context->notify->socket;
    pfmc_msg_t message = *content;
    size_t size = has_flag(context, PFMC_FL_LONG_MSG) ? sizeof(message) : sizeof(message.msg);

    if (has_flag(context, CONTEXT_SHORT_MESSAGES))
        size = message_shorten(&message, size);
    context->notify->has_messages = true;
    if (before_message != NULL)
        before_message();

    long sent = SYS(sendto, socket, &message, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);
    if ((sent == -EAGAIN || sent == -ENOMEM || sent == -ENOBUFS) &&
        content->msg.type == PFM_MSG_END)
        sent = send_past_limit(socket, &message, size);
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

static bool take_message(int user_fd)
{
    char byte;

    return SYS(recvfrom, user_fd, &byte, 1L, MSG_DONTWAIT, NULL, NULL) > 0;
}

static enum harm harm_of(const struct context *context, int user_fd, struct f_owner_ex *owner)
{
    return user_fd >= 0 && SYS(fcntl, user_fd, F_GETOWN_EX, owner) == 0
               ? signal_harm(context, user_fd, owner)
               : HARMLESS;
}

static bool send_without_signal(struct context *context, int user_fd,
                                const struct f_owner_ex *owner, const pfmc_msg_t *message)
{
    SYS(fcntl, user_fd, F_SETOWN_EX, &((struct f_owner_ex){F_OWNER_TID, 0}));

    const bool sent = send_message(context, message);
    SYS(fcntl, user_fd, F_SETOWN_EX, owner);
    return sent;
}

bool message_send_overflow(struct context *context, const void *buffer, bool is_too_late)
{
    struct notify_state *notify = context->notify;
    const pfmc_msg_t message = {.msg.pfm_ovfl_msg = overflow_message(context), .buffer = buffer};
    const bool signal_only = has_flag(context, PFM_FL_OVFL_NO_MSG);

    if (!handler_announces(context))
        mute_end(context);

    /* An exec drops the image before the handlers, and a borrow waits until the exec is over. */
    const bool may_kill = is_too_late || user_fd_has_new_image(context);

    notify->signal_is_sure &= !may_kill;

    const bool reviews = (is_self_loaded(context) || notify->route != ROUTE_ELSEWHERE) &&
                         !notify->is_muted && !signal_is_settled(context);
    const int user_fd = signal_only || reviews ? user_fd_borrow(context) : -1;

    if (reviews)
        signal_review(context, user_fd);
    if (is_too_late && notify->route != ROUTE_ELSEWHERE)
        notify->route = ROUTE_UNKNOWN;

    /* A context whose engine is in another process outlives an exec, and the handler does not. */
    struct f_owner_ex owner;
    const bool sent = may_kill && harm_of(context, user_fd, &owner) != HARMLESS
                          ? send_without_signal(context, user_fd, &owner, &message)
                          : send_message(context, &message);
    notify->signal_is_unseen = sent;
    notify->caller_has_waited = false;
    if (sent && signal_only && user_fd >= 0)
        take_message(user_fd);
    else if (sent && signal_only)
        log_warn("the process that holds a context with PFM_FL_OVFL_NO_MSG cannot be reached, so "
                 "its messages stay queued");
    user_fd_return(context, user_fd);
    return sent;
}

/* PAPI asks for a real-time signal on every context, and has a handler only while it samples. */
void message_try_end(struct context *context, const void *buffer)
{
    struct notify_state *notify = context->notify;
    const pfmc_msg_t message = {.msg.pfm_ovfl_msg = {.msg_type = PFM_MSG_END}, .buffer = buffer};
    const int user_fd = user_fd_borrow(context);
    struct f_owner_ex owner;

    mute_end(context);

    const enum harm harm = harm_of(context, user_fd, &owner);
    if (harm == HARMLESS || harm == DEADLY || loop_now() - notify->ended_at > END_PATIENCE_NS) {
        notify->ended_at = 0;
        if (harm <= PERHAPS_HARMLESS)
            send_message(context, &message);
        else
            send_without_signal(context, user_fd, &owner, &message);
    }
    user_fd_return(context, user_fd);
}

void message_discard_all(struct context *context)
{
    const int user_fd = context->notify->has_messages ? user_fd_borrow(context) : -1;
    if (user_fd < 0)
        return;

    while (take_message(user_fd)) {
    }
    user_fd_return(context, user_fd);
    context->notify->has_messages = false;
}

bool message_is_unread(const struct context *context)
{
    int queued = 0;

    SYS(ioctl, context->notify->socket, SIOCOUTQ, &queued);
    return queued > 0;
}
