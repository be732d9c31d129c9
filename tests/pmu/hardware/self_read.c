/* A thread reads its own counters from the perf page, on a real PMU driver. */
#include "real_pmu.h"

#include "kernel/kernel.h"
#include "kernel/user_read.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define READS  100000
#define RIVALS 20

struct reading {
    uint64_t members, enabled, running, count;
};

static unsigned kernel_reads;
static int library_leader = -1;

static ssize_t watch_read(int fd, void *values, size_t size)
{
    kernel_reads++;
    return linux_kernel.read(fd, values, size);
}

static int watch_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    const int fd = linux_kernel.open(attr, tid, cpu, leader);

    if (attr->type != PERF_TYPE_SOFTWARE && leader == -1)
        library_leader = fd;
    return fd;
}

/* The real kernel still serves the library. */
static void watch_the_library(void)
{
    static struct kernel_ops watched;

    watched = linux_kernel;
    watched.read = watch_read;
    watched.open = watch_open;
    kernel = &watched;
}

static void need_user_reads(void)
{
    if (in_lab())
        assert_true(user_read_is_allowed());
    if (!user_read_is_allowed())
        skip_because("this machine's PMU is closed to user space");
    if (access("/sys/bus/event_source/devices/cpu_atom", F_OK) == 0)
        skip_because("a hybrid PMU is read through the kernel");
}

static struct reading kernel_reading(int leader)
{
    struct reading reading;

    assert_int_equal(read(leader, &reading, sizeof(reading)), sizeof(reading));
    return reading;
}

static void forbid_all_but_exit(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = {.len = COUNT_OF(rules), .filter = rules};

    assert_ok(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
    assert_ok(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter, 0L, 0L));
}

static void read_without_the_kernel(void *stop_and_start)
{
    const bool toggles = *(bool *)stop_and_start;
    pfarg_pmd_t pmds[] = {{.reg_num = 0}, {.reg_num = 1}};
    const int fd = new_context(0);
    bool right = true;

    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    load_and_start(fd, gettid());
    assert_ok(pfm_read_pmds(fd, pmds, 2));
    forbid_all_but_exit();
    for (int i = 0; i < 1000; i++) {
        const uint64_t instructions = pmds[0].reg_value, cycles = pmds[1].reg_value;

        run_instructions(10000);
        if (toggles) {
            right = right && pfm_stop(fd) == 0;
            run_instructions(20000);
            right = right && pfm_start(fd, NULL) == 0;
        }
        right = right && pfm_read_pmds(fd, pmds, 2) == 0 &&
                pmds[0].reg_value - instructions - 10000 < 10000 && pmds[1].reg_value > cycles;
    }
    syscall(SYS_exit_group, right ? 0L : 1L);
}

HARDWARE_CASE(a_self_read_makes_no_system_call)
{
    need_user_reads();
    assert_child_succeeds(child_start(read_without_the_kernel, &(bool){false}));
}

/* They need the page's clock as well, which not every machine has. */
HARDWARE_CASE(a_stop_and_a_start_make_no_system_call)
{
    need_lab();
    need_user_reads();
    assert_child_succeeds(child_start(read_without_the_kernel, &(bool){true}));
}

static volatile sig_atomic_t overflows;

/* A context switch rewrites the page that the sampler shares with the ring's owner. */
static void work_and_restart(int signal, siginfo_t *info, void *interrupted)
{
    pfarg_msg_t message;

    (void)signal, (void)interrupted;
    assert_int_equal(read(info->si_fd, &message, sizeof(message)), sizeof(message));
    run_instructions(MILLION / 10);
    if (++overflows % 5 == 0)
        usleep(100);
    assert_ok(pfm_restart(info->si_fd));
}

HARDWARE_CASE(a_restart_leaves_out_the_handlers_work_with_no_read_call)
{
    const uint64_t instructions = 50 * MILLION + MILLION / 2;

    need_exact_interrupts();
    need_user_reads();
    watch_the_library();

    const int fd = new_context(0);
    handle_signal(SIGIO, work_and_restart);
    request_signal(fd, gettid(), SIGIO);
    sample_on(fd, 0, INSTRUCTIONS, MILLION);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    kernel_reads = 0;
    run_instructions(instructions);
    assert_in_range(kernel_reads, 0, 50 / 5);
    assert_ok(pfm_stop(fd));
    assert_int_equal(overflows, 50);
    assert_in_range(pmd_value(fd, 1), instructions, instructions + MILLION / 5);
    assert_in_range(pmd_value(fd, 0) + MILLION, MILLION / 2, MILLION / 2 + MILLION / 5);
    close(fd);
}

static void open_rivals(int *fds)
{
    for (int i = 0; i < RIVALS; i++)
        fds[i] = (int)assert_ok(
            open_raw((struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS}, -1));
}

static void close_rivals(const int *fds)
{
    for (int i = 0; i < RIVALS; i++)
        close(fds[i]);
}

HARDWARE_CASE(self_reads_agree_with_the_kernel_while_rivals_take_turns)
{
    int rivals[RIVALS];

    need_user_reads();
    watch_the_library();

    const int fd = count_myself(INSTRUCTIONS);
    run_instructions(MILLION);
    open_rivals(rivals);

    /* The event runs on through a stop, so these two bound its lead over the PMD. */
    assert_ok(pfm_stop(fd));
    const uint64_t stopped = pmd_value(fd, 0);
    const uint64_t least = kernel_reading(library_leader).count - stopped;
    assert_ok(pfm_start(fd, NULL));
    struct reading after = kernel_reading(library_leader);
    const uint64_t most = after.count - stopped;

    kernel_reads = 0;
    for (unsigned i = 0; i < READS; i++) {
        const uint64_t count = pmd_value(fd, 0);
        const struct reading before = after;

        after = kernel_reading(library_leader);
        assert_in_range(count, before.count - most, after.count - least);
    }
    assert_int_equal(kernel_reads, 0);
    assert_int_equal(logged_lines(""), 0);
    close_rivals(rivals);
    close(fd);
}

HARDWARE_CASE(the_pages_times_agree_with_the_kernel_while_rivals_take_turns)
{
    struct perf_event_attr attr = {
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .pinned = 1,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    const uint64_t rounding = 100; /* ns; the guest's clock ticks every 16 */
    int rivals[RIVALS];

    need_lab();
    /* These come first, since the kernel leaves the time that an open takes out of read()'s times.
     */
    open_rivals(rivals);
    user_read_request(&attr);

    const int fd = (int)assert_ok(open_raw(attr, -1));
    struct perf_event_mmap_page *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    assert_ok(page);

    struct reading after = kernel_reading(fd);
    unsigned late = 0;
    for (int i = 0; i < READS; i++) {
        const struct reading before = after;
        struct user_times times = {0};
        uint64_t count = 0;

        assert_true(user_read_timed(page, &count, &times));
        after = kernel_reading(fd);
        assert_in_range(count, before.count, after.count);
        late +=
            times.enabled + rounding < before.enabled || times.enabled > after.enabled + rounding ||
            times.running + rounding < before.running || times.running > after.running + rounding;
    }
    assert_int_equal(late, 0);
    munmap(page, getpagesize());
    close_rivals(rivals);
    close(fd);
}

static void assert_sees_the_work(void *fd)
{
    run_instructions(10 * MILLION);
    assert_in_range(pmd_value(*(int *)fd, 0), 100 * MILLION, 102 * MILLION);
}

/* The reader counts something else meanwhile, so its own registers hold a plausible number. */
static void count_and_read_another(void *fd)
{
    const int own = count_myself(INSTRUCTIONS);

    assert_sees_the_work(fd);
    close(own);
}

HARDWARE_CASE(another_thread_and_a_child_get_the_owners_count)
{
    struct worker thread = worker_thread();
    int fd = count_myself(INSTRUCTIONS);

    run_instructions(100 * MILLION);
    worker_call(&thread, count_and_read_another, &fd);
    assert_child_succeeds(child_start(count_and_read_another, &fd));
    worker_end(&thread);
    close(fd);
}

static void assert_is_refused(void *fd)
{
    assert_errno(try_read_pmd(*(int *)fd, 0), EBADF);
}

/* Such a child runs no fork handler, and has none of the perf pages. */
static void run_in_bare_clone(void (*function)(void *), void *argument)
{
    const pid_t child = (pid_t)assert_ok(syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L));

    if (child == 0) {
        function(argument);
        _exit(0);
    }
    assert_child_succeeds(child);
}

HARDWARE_CASE(a_child_of_a_bare_clone_gets_the_owners_count_or_none)
{
    int fd = count_myself(INSTRUCTIONS);

    run_instructions(100 * MILLION);
    assert_about(pmd_value(fd, 0), 100 * MILLION);

    /* A program that only counts has no service thread to answer, until it forks. */
    run_in_bare_clone(assert_is_refused, &fd);
    assert_child_succeeds(child_start(assert_sees_the_work, &fd));
    run_in_bare_clone(assert_sees_the_work, &fd);
    close(fd);
}

#ifdef __aarch64__
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

HARDWARE_CASE(reads_stay_true_when_user_access_is_turned_off)
{
    uint64_t values[3];

    need_lab();

    int fd = count_myself(INSTRUCTIONS);
    change_setting(USER_ACCESS, 0);
    run_instructions(100 * MILLION);
    values[0] = pmd_value(fd, 0); /* the page still names a counter */
    sleep_ms(1);
    run_instructions(100 * MILLION);
    values[1] = pmd_value(fd, 0); /* now it names none, as for a waiting event */
    close(fd);
    fd = count_myself(INSTRUCTIONS);
    run_instructions(100 * MILLION);
    values[2] = pmd_value(fd, 0);
    close(fd);
    change_setting(USER_ACCESS, 1);
    assert_about(values[0], 100 * MILLION);
    assert_about(values[1], 200 * MILLION);
    assert_about(values[2], 100 * MILLION);
    assert_int_equal(logged_lines(""), 0);
}

#else

HARDWARE_CASE(with_rdpmc_turned_off_the_kernel_reads)
{
    const char *rdpmc = lab_cpu_is("alderlake") ? "/sys/bus/event_source/devices/cpu_core/rdpmc"
                                                : "/sys/bus/event_source/devices/cpu/rdpmc";

    need_lab();
    change_setting(rdpmc, 0);

    const int fd = count_myself(INSTRUCTIONS);
    run_instructions(WORK);

    const uint64_t value = pmd_value(fd, 0);
    close(fd);
    change_setting(rdpmc, 1);
    assert_about(value, WORK);
}

#endif
