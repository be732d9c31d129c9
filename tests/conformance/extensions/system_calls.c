/* Pins how often the quick paths enter the kernel. A traced child runs them between two markers. */
#include "samples.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define REPEATS      100
#define COUNTERS     4
#define SYSCALL_STOP (SIGTRAP | 0x80)

struct path {
    void (*prepare)(void);
    void (*run)(void);
};

static int context;

static void run_traced(void *argument)
{
    const struct path *path = argument;

    path->prepare();
    path->run(); /* a first call may do more */
    assert_ok(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
    raise(SIGSTOP);

    syscall(SYS_getppid);
    for (int i = 0; i < REPEATS; i++)
        path->run();
    syscall(SYS_getppid);
}

/* System calls and signals in the calling thread, for each run. */
static void assert_kernel_entries(struct path path, unsigned expected)
{
    unsigned markers = 0;
    unsigned entries = 0;
    int status = 0;

    need_ptrace();
    need_breakpoints();
    const pid_t child = child_start(run_traced, &path);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_ok(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL));

    for (long signal = 0; markers < 2;) {
        struct __ptrace_syscall_info call = {0};

        assert_ok(ptrace(PTRACE_SYSCALL, child, NULL, signal));
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSTOPPED(status));
        assert_ok(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call));
        signal = WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
        if (call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_getppid)
            markers++;
        else if (call.op != PTRACE_SYSCALL_INFO_EXIT && markers == 1)
            entries++;
    }
    detach(child);
    assert_child_succeeds(child);
    assert_int_equal(entries, expected * REPEATS);
}

static void start_counting(void)
{
    static const enum event events[COUNTERS] = {EVENT_CLOCK, EVENT_FAULTS, EVENT_A, EVENT_B};

    context = new_context(0);
    for (unsigned i = 0; i < COUNTERS; i++)
        program_counter(context, i, events[i]);
    load_and_start(context, gettid());
}

static void read_into(pfarg_pmd_t *pmds)
{
    for (uint16_t i = 0; i < COUNTERS; i++)
        pmds[i].reg_num = i;
    assert_ok(pfm_read_pmds(context, pmds, COUNTERS));
}

static void read_into_the_stack(void)
{
    pfarg_pmd_t pmds[COUNTERS] = {0};
    read_into(pmds);
}

static void read_into_a_global(void)
{
    static pfarg_pmd_t pmds[COUNTERS];
    read_into(pmds);
}

CASE(a_self_read_of_four_software_counters_is_one_system_call)
{
    assert_kernel_entries((struct path){start_counting, read_into_the_stack}, 1);
    assert_kernel_entries((struct path){start_counting, read_into_a_global}, 1);
}

static void start_sampling(void)
{
    context = new_sampling_context(0, 1 << 20);
    program_sampler(context, 0, EVENT_A, 5);
    load_and_start(context, gettid());
}

static void cause_two_samples(void)
{
    cause(EVENT_A, 10);
}

CASE(a_sample_at_a_steady_period_costs_its_thread_no_call_and_no_signal)
{
    assert_kernel_entries((struct path){start_sampling, cause_two_samples}, 0);
}
static void stop_and_start(void)
{
    assert_ok(pfm_stop(context));
    assert_ok(pfm_start(context, NULL));
}

CASE(a_self_stop_and_start_are_one_system_call_each)
{
    assert_kernel_entries((struct path){start_counting, stop_and_start}, 2);
}
