/* The probe of pfmcompat. With UNCHANGED it makes perfmon2's system calls, and runs under pfmrun.
 */
#include "probe.h"

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef UNCHANGED
static long first_call;

#define pfm_create_context(...)  syscall(first_call + 0, __VA_ARGS__)
#define pfm_write_pmcs(...)      syscall(first_call + 1, __VA_ARGS__)
#define pfm_write_pmds(...)      syscall(first_call + 2, __VA_ARGS__)
#define pfm_read_pmds(...)       syscall(first_call + 3, __VA_ARGS__)
#define pfm_load_context(...)    syscall(first_call + 4, __VA_ARGS__)
#define pfm_start(...)           syscall(first_call + 5, __VA_ARGS__)
#define pfm_stop(...)            syscall(first_call + 6, __VA_ARGS__)
#define pfm_restart(...)         syscall(first_call + 7, __VA_ARGS__)
#define pfm_create_evtsets(...)  syscall(first_call + 8, __VA_ARGS__)
#define pfm_getinfo_evtsets(...) syscall(first_call + 9, __VA_ARGS__)
#define pfm_unload_context(...)  syscall(first_call + 11, __VA_ARGS__)

static void find_calls(void)
{
    char text[16] = "";
    const int file = (int)MUST(open("/sys/kernel/perfmon/syscall", O_RDONLY | O_CLOEXEC));

    MUST(read(file, text, sizeof(text) - 1));
    close(file);
    first_call = strtol(text, NULL, 10);
}
#else
static void find_calls(void)
{
}
#endif

#define BUFFER_SIZE (1 << 20)
#define RESET       (-(uint64_t)PERIOD)

static pfarg_pmc_t pmcs[COUNTERS] = {{.reg_value = 0x5100c0},
                                     {.reg_num = 1, .reg_value = 0x510076}};
static pfarg_pmd_t zeros[COUNTERS] = {{0}, {.reg_num = 1}};
static pfarg_pmd_t sampled[COUNTERS] = {
    {
        .reg_flags = PFM_REGFL_OVFL_NOTIFY,
        .reg_value = RESET,
        .reg_long_reset = RESET,
        .reg_short_reset = RESET,
    },
    {.reg_num = 1},
};
static pfarg_pmd_t pmds[COUNTERS] = {{0}, {.reg_num = 1}};
static pfarg_ctx_t creation;
static pfarg_load_t target;
static int context;
static volatile sig_atomic_t overflows;

static void set_up(const char *format)
{
    pfm_dfl_smpl_arg_t buffer = {.buf_size = BUFFER_SIZE};

    find_calls();
    target.load_pid = (uint32_t)getpid();
    context = (int)MUST(pfm_create_context(&creation, format, format != NULL ? &buffer : NULL,
                                           format != NULL ? sizeof(buffer) : 0));
}

static void begin(pfarg_pmd_t *values)
{
    MUST(pfm_write_pmcs(context, pmcs, COUNTERS));
    MUST(pfm_write_pmds(context, values, COUNTERS));
    MUST(pfm_load_context(context, &target));
    MUST(pfm_start(context, NULL));
}

static void read_pmds(void)
{
    pfm_read_pmds(context, pmds, COUNTERS);
}

static double start_up(void)
{
    const uint64_t start = instructions_so_far();

    set_up(NULL);

    const uint64_t end = instructions_so_far();
    begin(zeros);
    spin(1);
    read_pmds();
    expect_spin(pmds[0].reg_value, pmds[1].reg_value, 1);
    return (double)(end - start);
}

static double reads(void)
{
    set_up(NULL);
    begin(zeros);

    const double cost = instructions_per_call(read_pmds);
    const uint64_t instructions = pmds[0].reg_value;
    const uint64_t cycles = pmds[1].reg_value;

    spin(1);
    read_pmds();
    expect_spin(pmds[0].reg_value - instructions, pmds[1].reg_value - cycles, 1);
    return cost;
}

static void start_and_stop(void)
{
    pfm_start(context, NULL);
    pfm_stop(context);
}

static double starts_and_stops(void)
{
    set_up(NULL);
    begin(zeros);
    MUST(pfm_stop(context));

    const double cost = instructions_per_call(start_and_stop);

    /* Of three spins, only the one between a start and a stop counts. */
    MUST(pfm_write_pmds(context, zeros, COUNTERS));
    spin(1);
    MUST(pfm_start(context, NULL));
    spin(1);
    MUST(pfm_stop(context));
    spin(1);
    read_pmds();
    expect_spin(pmds[0].reg_value, pmds[1].reg_value, 1);
    return cost;
}

static bool is_checking;

static void cycle(void)
{
    begin(zeros);
    if (is_checking)
        spin(1);
    read_pmds();
    MUST(pfm_stop(context));
    MUST(pfm_unload_context(context));
}

static void create_to_close(void)
{
    context = (int)MUST(pfm_create_context(&creation, NULL, NULL, 0L));
    begin(zeros);
    if (is_checking)
        spin(1);
    MUST(pfm_stop(context));
    read_pmds();
    MUST(close(context));
}

static double checked_rounds(void (*round)(void))
{
    const double cost = instructions_per_call(round);

    is_checking = true;
    round();
    expect_spin(pmds[0].reg_value, pmds[1].reg_value, 1);
    return cost;
}

static double cycles(void)
{
    set_up(NULL);
    return checked_rounds(cycle);
}

static double creations(void)
{
    set_up(NULL);
    MUST(close(context));
    return checked_rounds(create_to_close);
}

static void on_overflow(int signal)
{
    pfarg_msg_t message;

    (void)signal;
    if (read(context, &message, sizeof(message)) == sizeof(message) &&
        message.type == PFM_MSG_OVFL && pfm_restart(context) == 0)
        overflows++;
}

/* The stop is included, since it finishes whatever was put off. */
static double spin_with(pfarg_pmd_t *values, unsigned periods)
{
    begin(values);

    const uint64_t start = instructions_so_far();
    spin(periods);
    MUST(pfm_stop(context));
    return excess_per_period(start, periods);
}

/* The library's own instructions count too, and may make a few more periods. */
static void expect_periods(uint64_t taken, unsigned periods)
{
    expect_between("periods", taken, periods, periods + periods / 10);
    read_pmds();
    expect_spin(taken * PERIOD + (pmds[0].reg_value - RESET), pmds[1].reg_value, periods);
}

static double overflow(void)
{
    set_up(NULL);
    MUST(sigaction(SIGIO, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_RESTART},
                   NULL));
    MUST(fcntl(context, F_SETFL, O_ASYNC));
    MUST(fcntl(context, F_SETOWN, getpid()));

    const double cost = spin_with(sampled, OVERFLOWS);
    expect_periods((uint64_t)overflows, OVERFLOWS);
    return cost * OVERFLOWS / overflows;
}

static double sample(void)
{
    set_up(PFM_DFL_SMPL_NAME);

    const volatile pfm_dfl_smpl_hdr_t *header =
        mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, context, 0);
    MUST(header == MAP_FAILED ? -1 : 0);

    const double cost = spin_with(sampled, SAMPLES);
    expect_periods(header->hdr_count, SAMPLES);
    return cost * SAMPLES / (double)header->hdr_count;
}

static pid_t begin_on_child(pfarg_pmd_t *values, unsigned periods)
{
    const pid_t child = stopped_child(periods);

    set_up(NULL);
    target.load_pid = (uint32_t)child;
    begin(values);
    return child;
}

static double reads_of_child(void)
{
    const pid_t child = begin_on_child(zeros, 1);
    const double cost = instructions_per_call(read_pmds);

    MUST(ptrace(PTRACE_DETACH, child, NULL, NULL));
    MUST(waitpid(child, NULL, 0));
    read_pmds();
    expect_spin(pmds[0].reg_value, pmds[1].reg_value, 1);
    return cost;
}

static double blocked_overflow(void)
{
    creation.ctx_flags = PFM_FL_NOTIFY_BLOCK;

    const pid_t child = begin_on_child(sampled, OVERFLOWS);
    const uint64_t start = instructions_so_far();
    pfarg_msg_t message;

    MUST(ptrace(PTRACE_DETACH, child, NULL, NULL));
    while (MUST(read(context, &message, sizeof(message))) > 0 && message.type == PFM_MSG_OVFL) {
        overflows++;
        MUST(pfm_restart(context));
    }

    const double cost = excess_per_period(start, OVERFLOWS);
    MUST(waitpid(child, NULL, 0));
    expect_periods((uint64_t)overflows, OVERFLOWS);
    return cost;
}

/* Set 0 counts instructions and cycles. Set 1 has three more events, so that no lab CPU counts all
 * at once. */
static double switches(void)
{
    pfarg_setdesc_t sets[] = {
        {.set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = TURN},
        {.set_id = 1, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = TURN},
    };
    pfarg_pmc_t others[] = {
        {.reg_set = 1, .reg_value = 0x5100c2},
        {.reg_set = 1, .reg_num = 1, .reg_value = 0x5100c3},
        {.reg_set = 1, .reg_num = 2, .reg_value = 0x5200c3},
    };
    pfarg_setinfo_t infos[] = {{0}, {.set_id = 1}};

    set_up(NULL);
    MUST(pfm_create_evtsets(context, sets, 2));
    MUST(pfm_write_pmcs(context, others, 3));
    for (uint16_t i = 0; i < 3; i++)
        MUST(pfm_write_pmds(context, &(pfarg_pmd_t){.reg_set = 1, .reg_num = i}, 1));

    const double cost = spin_with(zeros, TURNS_PERIODS) * TURNS_PERIODS;
    MUST(pfm_getinfo_evtsets(context, infos, 2));
    read_pmds();

    const uint64_t turns = infos[0].set_runs + infos[1].set_runs;
    const uint64_t work = (uint64_t)TURNS_PERIODS * PERIOD;
    expect_between("turns", turns, work / TURN / 2, work / TURN * 2);
    expect_between("set 0's instructions", pmds[0].reg_value, work * 2 / 5, work * 3 / 5);
    return cost / (double)turns;
}

const struct work works[] = {
    {"start-up", start_up},           {"process", whole_process}, {"read", reads},
    {"start-stop", starts_and_stops}, {"cycle", cycles},          {"create-close", creations},
    {"overflow", overflow},           {"sample", sample},         {"read-child", reads_of_child},
    {"block", blocked_overflow},      {"switch", switches},       {0},
};
