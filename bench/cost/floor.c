/* The probe of the floor: only the system calls that perfmon2's interface needs on perf_event. */
#include "probe.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MESSAGE_SIZE 64
#define RING_PAGES   16 /* room for every sample, so that nobody has to read the ring */

struct sample_record {
    struct perf_event_header header;
    uint64_t ip, thread, time;
};

static pid_t target; /* 0 for this thread */
static int events[COUNTERS];
static const volatile struct perf_event_mmap_page *pages[COUNTERS];
static int sockets[2];
static volatile sig_atomic_t overflows;
static bool is_checking;

static struct {
    uint64_t number;
    uint64_t counts[COUNTERS];
} group;

/* What an entry needs, the counts that masking needs, and the address in case of a skid. */
#define COUNTED_SAMPLE (PERF_SAMPLE_CPU | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER)
#define TIMES          (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define REGISTER_IP    8

struct counted_record {
    struct sample_record plain;
    uint64_t cpu, number, times[2], counts[COUNTERS], abi, user_ip;
};

static bool samples_have_counts;

static void open_group(uint64_t period)
{
    static const uint64_t CONFIGS[COUNTERS] = {PERF_COUNT_HW_INSTRUCTIONS,
                                               PERF_COUNT_HW_CPU_CYCLES};

    for (int i = 0; i < COUNTERS; i++) {
        struct perf_event_attr attributes = {
            .size = sizeof(attributes),
            .config = CONFIGS[i],
            .sample_period = i == 0 ? period : 0,
            .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                           (samples_have_counts ? COUNTED_SAMPLE : 0),
            .sample_regs_user = 1 << REGISTER_IP,
            .read_format = PERF_FORMAT_GROUP | (samples_have_counts ? TIMES : 0),
            .disabled = i == 0,
            .pinned = i == 0,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };

        events[i] = (int)MUST(
            syscall(SYS_perf_event_open, &attributes, target, -1L, i ? events[0] : -1, 0L));
    }
}

static void map_event(int i, size_t ring_pages)
{
    void *pages_of_event = mmap(NULL, (1 + ring_pages) * (size_t)getpagesize(),
                                PROT_READ | PROT_WRITE, MAP_SHARED, events[i], 0);

    MUST(pages_of_event == MAP_FAILED ? -1 : 0);
    pages[i] = pages_of_event;
}

static void open_mapped_group(void)
{
    open_group(0);
    for (int i = 0; i < COUNTERS; i++)
        map_event(i, 0);
}

static void enable(void)
{
    MUST(ioctl(events[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void disable(void)
{
    MUST(ioctl(events[0], PERF_EVENT_IOC_DISABLE, 0));
}

static void read_group(void)
{
    MUST(read(events[0], &group, sizeof(group)));
}

/* The loop of perf_event.h, with no times and no way back to read(). */
static void read_registers(void)
{
    for (int i = 0; i < COUNTERS; i++) {
        const volatile struct perf_event_mmap_page *page = pages[i];
        uint32_t generation;
        uint64_t count;

        do {
            generation = page->lock;

            const uint32_t index = page->index;
            count = (uint64_t)page->offset;
            if (page->cap_user_rdpmc && index != 0) {
                const unsigned unused_bits = 64U - page->pmc_width;
                const uint64_t raw = __builtin_ia32_rdpmc((int)index - 1);

                count += (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
            }
        } while (page->lock != generation);
        group.counts[i] = count;
    }
}

static void read_twice(void)
{
    read_registers();
    if (is_checking)
        spin(1);
    read_registers();
}

static void cycle(void)
{
    enable();
    if (is_checking)
        spin(1);
    read_registers();
    disable();
}

static void open_sockets(void)
{
    MUST(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
}

static void close_sockets(void)
{
    MUST(close(sockets[0]));
    MUST(close(sockets[1]));
}

static void create_to_close(void)
{
    open_sockets();
    open_group(0);
    enable();
    if (is_checking)
        spin(1);
    read_group();
    for (int i = COUNTERS; i-- > 0;)
        MUST(close(events[i]));
    close_sockets();
}

static void create_to_close_on_open_events(void)
{
    open_sockets();
    cycle();
    close_sockets();
}

static void expect_gain(void (*round)(void))
{
    const uint64_t instructions = group.counts[0];
    const uint64_t cycles = group.counts[1];

    is_checking = true;
    round();
    expect_spin(group.counts[0] - instructions, group.counts[1] - cycles, 1);
}

static double rounds_on_open_events(void (*round)(void), void (*check)(void), bool is_enabled)
{
    open_mapped_group();
    if (is_enabled)
        enable();

    const double cost = instructions_per_call(round);
    expect_gain(check);
    return cost;
}

static double reads(void)
{
    return rounds_on_open_events(read_registers, read_twice, true);
}

/* The counters run on, and a start and a stop only note their values. */
static double starts_and_stops(void)
{
    return rounds_on_open_events(read_twice, read_twice, true);
}

static double cycles(void)
{
    return rounds_on_open_events(cycle, cycle, false);
}

static double creations_on_open_events(void)
{
    return rounds_on_open_events(create_to_close_on_open_events, create_to_close_on_open_events,
                                 false);
}

static double creations(void)
{
    const double cost = instructions_per_call(create_to_close);

    group.counts[0] = group.counts[1] = 0;
    expect_gain(create_to_close);
    return cost;
}

static void send_message(int signal)
{
    static const char message[MESSAGE_SIZE];

    (void)signal;
    send(sockets[1], message, sizeof(message), MSG_DONTWAIT);
}

/* The restart needs no call, since the kernel has begun the next period already. */
static void read_message(int signal)
{
    char message[MESSAGE_SIZE];

    (void)signal;
    if (read(sockets[0], message, sizeof(message)) == sizeof(message))
        overflows++;
}

static void send_and_read_message(int signal)
{
    send_message(signal);
    read_message(signal);
}

/* perfmon2 counted nothing from the overflow to the restart, which began a whole period. */
static void send_read_and_reset(int signal)
{
    static const uint64_t period = PERIOD;

    send_and_read_message(signal);
    read_group();
    MUST(ioctl(events[0], PERF_EVENT_IOC_PERIOD, &period));
}

static void send_signals(int fd, int signal, pid_t thread)
{
    MUST(fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}));
    MUST(fcntl(fd, F_SETSIG, signal));
    MUST(fcntl(fd, F_SETFL, O_ASYNC));
}

static void handle(int fd, int signal, void (*handler)(int))
{
    MUST(sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL));
    send_signals(fd, signal, gettid());
}

static double sampled_spin(unsigned periods)
{
    enable();

    const uint64_t start = instructions_so_far();
    spin(periods);
    disable();

    const double cost = excess_per_period(start, periods);
    read_group();
    expect_spin(group.counts[0], group.counts[1], periods);
    return cost;
}

/* The event writes a record, which is the only exact account of the overflow, and signals. */
static double signalled_overflow(void (*on_event)(int))
{
    open_sockets();
    open_group(PERIOD);
    map_event(0, RING_PAGES);
    handle(events[0], SIGURG, on_event);
    if (on_event == send_message)
        handle(sockets[0], SIGIO, read_message);

    const double cost = sampled_spin(OVERFLOWS);
    expect_between("overflows", (uint64_t)overflows, OVERFLOWS, OVERFLOWS);
    return cost;
}

static double overflow(void)
{
    return signalled_overflow(send_and_read_message);
}

static double overflow_with_two_signals(void)
{
    return signalled_overflow(send_message);
}

static double overflow_with_reset(void)
{
    return signalled_overflow(send_read_and_reset);
}

/* The monitor's part is one pass that copies each record into an entry in shared memory. */
static double sample(void)
{
    volatile struct {
        uint64_t thread, reset, ip, time, cpu, process;
    } *entries = mmap(NULL, SAMPLES * sizeof(*entries), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    MUST(entries == MAP_FAILED ? -1 : 0);
    samples_have_counts = true;
    open_group(PERIOD);
    map_event(0, (size_t)2 * RING_PAGES);
    enable();

    const struct counted_record *record = (const void *)((const char *)pages[0] + getpagesize());
    const uint64_t start = instructions_so_far();
    spin(SAMPLES);
    disable();
    for (unsigned i = 0; i < SAMPLES; i++, record++)
        entries[i] =
            (__typeof__(*entries)){record->plain.thread >> 32, PERIOD,      record->user_ip,
                                   record->plain.time,         record->cpu, record->plain.thread};

    const double cost = excess_per_period(start, SAMPLES);
    expect_between("samples", pages[0]->data_head / sizeof(*record), SAMPLES, SAMPLES);
    expect_spin(record[-1].counts[0], record[-1].counts[1], SAMPLES - 1);
    return cost;
}

static double bare_sample(void)
{
    open_group(PERIOD);
    map_event(0, RING_PAGES);

    const double cost = sampled_spin(SAMPLES);
    expect_between("samples", pages[0]->data_head / sizeof(struct sample_record), SAMPLES, SAMPLES);
    return cost;
}

static double reads_of_child(void)
{
    target = stopped_child(1);
    open_group(0);
    enable();

    const double cost = instructions_per_call(read_group);
    MUST(ptrace(PTRACE_DETACH, target, NULL, NULL));
    MUST(waitpid(target, NULL, 0));
    read_group();
    expect_spin(group.counts[0], group.counts[1], 1);
    return cost;
}

/* The event's signal stops the traced child, and the monitor waits for that stop itself. */
static double blocked_overflow(void)
{
    int status;

    target = stopped_child(OVERFLOWS);
    open_sockets();
    open_group(PERIOD);
    map_event(0, RING_PAGES);
    send_signals(events[0], SIGURG, target);
    enable();

    const uint64_t start = instructions_so_far();
    while (MUST(ptrace(PTRACE_CONT, target, NULL, NULL)) == 0 &&
           MUST(waitpid(target, &status, 0)) == target && WIFSTOPPED(status))
        send_and_read_message(SIGURG);

    const double cost = excess_per_period(start, OVERFLOWS);
    read_group();
    expect_spin(group.counts[0], group.counts[1], OVERFLOWS);
    expect_between("overflows", (uint64_t)overflows, OVERFLOWS, OVERFLOWS);
    return cost;
}

static int waiting_leader;

static void switch_groups(int signal)
{
    const int leader = events[0];

    (void)signal;
    disable();
    read_group();
    events[0] = waiting_leader;
    waiting_leader = leader;
    enable();
    overflows++;
}

/* A timer's signal makes the thread itself switch between two groups. */
static double switches(void)
{
    const struct timeval turn = {.tv_usec = TURN / 1000};
    const uint64_t work = (uint64_t)TURNS_PERIODS * PERIOD;

    open_group(0);
    waiting_leader = events[0];
    open_group(0);
    MUST(sigaction(SIGALRM, &(struct sigaction){.sa_handler = switch_groups}, NULL));
    enable();
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){turn, turn}, NULL));

    const uint64_t start = instructions_so_far();
    spin(TURNS_PERIODS);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
    disable();

    const double cost = excess_per_period(start, TURNS_PERIODS) * TURNS_PERIODS;
    expect_between("a group's instructions", group.counts[0], work * 2 / 5, work * 3 / 5);
    return cost / overflows;
}

const struct work works[] = {
    {"read", reads},
    {"start-stop", starts_and_stops},
    {"cycle", cycles},
    {"create-close", creations},
    {"create-close-kept", creations_on_open_events},
    {"overflow", overflow},
    {"overflow-relayed", overflow_with_two_signals},
    {"overflow-reset", overflow_with_reset},
    {"sample", sample},
    {"sample-bare", bare_sample},
    {"read-child", reads_of_child},
    {"block", blocked_overflow},
    {"switch", switches},
    {0},
};
