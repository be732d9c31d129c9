/* Handles a thread's own overflows, and keeps their addresses. */
#include "notifications.h"

#include "support.h"

volatile sig_atomic_t notifications;
struct notification notified[KEPT_NOTIFICATIONS];

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    return (uintptr_t)context->uc_mcontext.gregs[REG_EIP];
#endif
}

static void restart(int number, siginfo_t *info, void *context)
{
    pfarg_msg_t message;

    (void)number;
    assert_int_equal(read(info->si_fd, &message, sizeof(message)), sizeof(message));
    notified[notifications++ % KEPT_NOTIFICATIONS] = (struct notification){
        .message_ip = message.pfm_ovfl_msg.msg_ovfl_ip,
        .interrupted_ip = interrupted_address(context),
    };
    assert_ok(pfm_restart(info->si_fd));
}

void restart_at_each_signal(int fd)
{
    handle_signal(SIGIO, restart);
    request_signal(fd, gettid(), SIGIO);
}
