/*
 * Spares an overflow its second signal. The handler's wrapper sends the message, and would then
 * have to take the message's signal back off the queue. So once that signal has come a few times,
 * the user fd is left with no owner, and the wrapper repeats the signal's information by itself.
 */
#include "notify/notify.h"

/* Each change of the owner costs as much as a few signals. */
#define SIGNALS_BEFORE_MUTING 4

static struct list muted;

static bool has_owner(int user_fd, pid_t tid)
{
    struct f_owner_ex owner;

    return SYS(fcntl, user_fd, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_TID &&
           owner.pid == tid;
}

static bool set_owner(int user_fd, pid_t tid)
{
    return SYS(fcntl, user_fd, F_SETOWN_EX, &((struct f_owner_ex){F_OWNER_TID, tid})) == 0;
}

void mute_consider(struct context *context, const siginfo_t *info)
{
    struct notify_state *notify = context->notify;

    if (notify->is_muted || notify->is_shared || ++notify->signals_seen != SIGNALS_BEFORE_MUTING)
        return;

    const int user_fd = user_fd_borrow(context);
    if (user_fd < 0)
        return;
    /* Another sender's signal may have merged with the message's. */
    const bool is_the_messages =
        SYS(fcntl, user_fd, F_GETSIG) == 0
            ? info->si_code == SI_KERNEL
            : info->si_code == POLL_IN && sys_socket_inode(info->si_fd) == context->inode;
    notify->is_muted = is_the_messages && notify->signal_is_sure &&
                       has_owner(user_fd, context->target.tid) && set_owner(user_fd, 0);
    user_fd_return(context, user_fd);
    if (!notify->is_muted)
        return;
    notify->context = context;
    notify->muted_signal = *info;
    notify->muted_owner = context->target.tid;
    list_add(&muted, &notify->muted_link);
}

/* Returns whether the program has named an owner meanwhile, by a call that no hook has seen. */
static bool unmute(struct notify_state *notify)
{
    const int user_fd = user_fd_borrow(notify->context);
    const bool has_new_owner = user_fd >= 0 && !has_owner(user_fd, 0);

    notify->is_muted = false;
    notify->signals_seen = 0;
    list_remove(&notify->muted_link);
    if (user_fd >= 0 && !has_new_owner)
        set_owner(user_fd, notify->muted_owner);
    user_fd_return(notify->context, user_fd);
    return has_new_owner;
}

bool mute_has_failed(const siginfo_t *info)
{
    FOR_EACH_LINK (link, &muted) {
        struct notify_state *notify = OWNER_OF(link, struct notify_state, muted_link);
        const siginfo_t *own = &notify->muted_signal;
        if (info->si_signo == own->si_signo && info->si_code == own->si_code &&
            info->si_fd == own->si_fd && unmute(notify))
            return true;
    }
    return false;
}

void mute_end(struct context *context)
{
    context->notify->signals_seen = 0;
    if (context->notify->is_muted)
        unmute(context->notify);
}

void mute_end_all(void)
{
    while (muted.first != NULL)
        unmute(OWNER_OF(muted.first, struct notify_state, muted_link));
}

void mute_forget_all(void)
{
    muted = (struct list){NULL};
}
