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
#include <unistd.h>

#ifdef UNCHANGED
static long first_call;

#define pfm_create_context(...) syscall(first_call + 0, __VA_ARGS__)
#define pfm_write_pmcs(...)     syscall(first_call + 1, __VA_ARGS__)
#define pfm_write_pmds(...)     syscall(first_call + 2, __VA_ARGS__)
#define pfm_read_pmds(...)      syscall(first_call + 3, __VA_ARGS__)
#define pfm_load_context(...)   syscall(first_call + 4, __VA_ARGS__)
#define pfm_start(...)          syscall(first_call + 5, __VA_ARGS__)
#define pfm_stop(...)           syscall(first_call + 6, __VA_ARGS__)
#define pfm_restart(...)        syscall(first_call + 7, __VA_ARGS__)
#define pfm_unload_context(...) syscall(first_call + 11, __VA_ARGS__)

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
static pfarg_ctx_t plain;
static pfarg_load_t self;
static int context;
static volatile sig_atomic_t overflows;

static void set_up(const char *format)
{
    pfm_dfl_smpl_arg_t buffer = {.buf_size = BUFFER_SIZE};

    find_calls();
    self.load_pid = (uint32_t)getpid();
    context = (int)MUST(pfm_create_context(&plain, format, format != NULL ? &buffer : NULL,
                                           format != NULL ? sizeof(buffer) : 0));
}

static void begin(pfarg_pmd_t *values)
{
    MUST(pfm_write_pmcs(context, pmcs, COUNTERS));
    MUST(pfm_write_pmds(context, values, COUNTERS));
    MUST(pfm_load_context(context, &self));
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
    context = (int)MUST(pfm_create_context(&plain, NULL, NULL, 0L));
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
static double sampled_spin(unsigned periods)
{
    begin(sampled);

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

    const double cost = sampled_spin(OVERFLOWS);
    expect_periods((uint64_t)overflows, OVERFLOWS);
    return cost * OVERFLOWS / overflows;
}

static double sample(void)
{
    set_up(PFM_DFL_SMPL_NAME);

    const volatile pfm_dfl_smpl_hdr_t *header =
        mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, context, 0);
    MUST(header == MAP_FAILED ? -1 : 0);

    const double cost = sampled_spin(SAMPLES);
    expect_periods(header->hdr_count, SAMPLES);
    return cost * SAMPLES / (double)header->hdr_count;
}

const struct work works[] = {
    {"start-up", start_up}, {"read", reads},    {"start-stop", starts_and_stops}, {"cycle", cycles},
    {"overflow", overflow}, {"sample", sample}, {"create-close", creations},      {0},
};
