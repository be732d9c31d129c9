#include "signals.h"

#include "cases.h"

#include <ucontext.h>
#include <unistd.h>

struct signal_record signals_seen;

static uint64_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_EIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static void record(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    signals_seen.fd = info->si_fd;
    signals_seen.code = info->si_code;
    signals_seen.thread = gettid();
    signals_seen.ip = interrupted_address(context);
    signals_seen.count++;
}

void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};

    assert_ok(sigaction(signal, &action, NULL));
}

void handle_signal_restarting(int signal, void (*handler)(int))
{
    assert_ok(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART},
                        NULL));
}

void record_signal(int signal)
{
    handle_signal(signal, record);
}
