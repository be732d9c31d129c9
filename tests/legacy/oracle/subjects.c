/* Gives the transcript work to count and children to monitor, and waits for what they cause. */
#include "transcript.h"

#include "instructions.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#define FIRST_FD 3
#define LAST_FD  31

volatile struct signal_record signals;

static volatile struct {
    bool must_exit;
    unsigned rounds;
} * worker;

void nap(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};

    while (nanosleep(&left, &left) != 0)
        continue;
}

__attribute__((noinline)) void work(int rounds)
{
    run_instructions(4 * PERIOD * (uint64_t)rounds);
}

bool is_in_work(uint64_t ip)
{
    return ip - (uintptr_t)work < INSTRUCTIONS_CODE_SIZE;
}

bool counts(int fd, uint16_t set, uint16_t pmd)
{
    const uint64_t before = value_of(fd, set, pmd);

    work(3);
    return value_of(fd, set, pmd) != before;
}

bool has_wrapped(int fd)
{
    return value_of(fd, 0, 0) < 20 * PERIOD;
}

bool has_message(int fd, int milliseconds)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds)) >
           0;
}

bool work_until_message(int fd)
{
    for (int i = 0; i < 100; i++) {
        work(3);
        if (has_message(fd, 0))
            return true;
    }
    return false;
}

pfarg_ovfl_msg_t take_message(int fd)
{
    pfarg_msg_t message = {0};

    if (has_message(fd, PATIENCE_MS) && read(fd, &message, sizeof(message)) != sizeof(message))
        say("(a short message)");
    return message.pfm_ovfl_msg;
}

int drain(int fd)
{
    pfarg_msg_t message;
    int count = 0;

    while (has_message(fd, 0) && read(fd, &message, sizeof(message)) == sizeof(message))
        count++;
    return count;
}

void overflow_and_drain(int fd)
{
    work_until_message(fd);
    drain(fd);
}

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    signals.number = number;
    signals.code = info->si_code;
    signals.fd = info->si_fd;
    signals.band = (int)info->si_band;
    signals.count++;
}

void record_signal(int number, int flags)
{
    signals.count = 0;
    sigaction(number,
              &(struct sigaction){.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

void request_signal(int fd, int number)
{
    fcntl(fd, F_SETOWN, getpid());
    if (number != SIGIO)
        fcntl(fd, F_SETSIG, number);
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_ASYNC);
}

pid_t fork_traced(void)
{
    const pid_t child = fork();

    if (child != 0) {
        waitpid(child, NULL, 0);
        return child;
    }
    for (int fd = FIRST_FD; fd <= LAST_FD; fd++)
        close(fd);
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    kill(getpid(), SIGSTOP);
    return 0;
}

pid_t traced_worker(void)
{
    worker = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    const pid_t child = fork_traced();
    if (child != 0)
        return child;
    for (; !worker->must_exit; worker->rounds++)
        work(1);
    _exit(0);
}

void order_worker_to_exit(void)
{
    worker->must_exit = true;
}

void await_worker_rounds(unsigned rounds)
{
    const unsigned goal = worker->rounds + rounds;

    AWAIT(worker->rounds >= goal);
}

bool worker_runs(void)
{
    const unsigned goal = worker->rounds + 3;

    for (int i = 0; i < 60 && worker->rounds < goal; i++)
        nap(10);
    return worker->rounds >= goal;
}

void release(pid_t child)
{
    ptrace(PTRACE_DETACH, child, NULL, NULL);
}

void start_and_release(int fd, pid_t child)
{
    load(fd, child);
    call_on(START, fd);
    release(child);
}

void kill_and_reap(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

void kill_and_leave_zombie(pid_t child)
{
    siginfo_t info;

    kill(child, SIGKILL);
    waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT);
}
