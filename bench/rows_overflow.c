/* How long an overflow keeps a self-sampling thread from its work. */
#include "load.h"
#include "sides.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define OVERFLOWS    400
#define CLOCK_PERIOD 200000
#define FAULT_PERIOD 10 /* at 1 the signal interrupts the fault, whose retry overflows again */

static const struct software_event *event;
static uint64_t period;
static int context;
static volatile sig_atomic_t overflows;

static void choose_event(int is_clock)
{
    event = is_clock ? TASK_CLOCK : PAGE_FAULTS;
    period = is_clock ? CLOCK_PERIOD : FAULT_PERIOD;
}

static void read_message_and_restart(int signal)
{
    pfarg_msg_t message;

    (void)signal;
    if (read(context, &message, sizeof(message)) == sizeof(message) && pfm_restart(context) == 0)
        overflows++;
}

static void count_signal(int signal)
{
    (void)signal;
    overflows++;
}

static void request_signals(int fd, void (*handler)(int))
{
    BENCH_MUST(sigaction(SIGIO, &(struct sigaction){.sa_handler = handler}, NULL));
    BENCH_MUST(fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}));
    BENCH_MUST(fcntl(fd, F_SETFL, O_ASYNC));
}

/* Short beside an overflow, and long beside the rest of the loop below. */
static void work_a_moment(void)
{
    if (event == PAGE_FAULTS)
        load_faults(1);
    else
        for (volatile int i = 0; i < 100; i++)
            continue;
}

/* The median length of those turns of a tight loop in which the handler ran. */
static double interruption_ns(void)
{
    static double lengths[OVERFLOWS];

    for (unsigned seen = 0; seen < OVERFLOWS;) {
        const uint64_t start = bench_now_ns();
        const sig_atomic_t before = overflows;

        work_a_moment();
        if (overflows != before)
            lengths[seen++] = (double)(bench_now_ns() - start);
    }
    return bench_median(lengths, OVERFLOWS);
}

static double ours_overflowing(void)
{
    context = ours_create(0, 0);
    ours_program(context, 0, 0, event, period);
    request_signals(context, read_message_and_restart);
    ours_load_and_start(context, gettid());

    const double time = interruption_ns();
    BENCH_MUST(pfm_stop(context));
    return time;
}

static double peer_overflowing(void)
{
    struct perf_event_attr attributes = peer_attributes(event);
    attributes.sample_period = period;
    const int fd = peer_open(attributes, 0, -1);

    request_signals(fd, count_signal);
    BENCH_MUST(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));

    const double time = interruption_ns();
    close(fd);
    return time;
}

#define AGAINST_PERF_SIGNAL                                                                        \
    .peer_name = "a perf descriptor's own signal, with an empty handler", .unit = "ns",            \
    .no_target = true, .isolated = true, .set_up = choose_event, .ours = ours_overflowing,         \
    .peer = peer_overflowing

BENCH_ROW(clock, .name = "overflow-clock", .variant = true,
          .work = "an interrupt, the program's handler, read() and pfm_restart; self",
          AGAINST_PERF_SIGNAL)
BENCH_ROW(fault, .name = "overflow-fault", .variant = false,
          .work = "a page fault, the program's handler, read() and pfm_restart; self",
          AGAINST_PERF_SIGNAL)
