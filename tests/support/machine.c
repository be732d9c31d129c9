#include "machine.h"

#include "cases.h"
#include "workload.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

static int open_event(struct perf_event_attr attr, pid_t tid, int cpu)
{
    attr.size = sizeof(attr);
    attr.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &attr, (long)tid, (long)cpu, -1L, 0L);
}

static bool can_open(uint32_t type, bool kernel_mode, pid_t tid, int cpu)
{
    const int fd = open_event(
        (struct perf_event_attr){.type = type, .exclude_kernel = !kernel_mode}, tid, cpu);

    return fd >= 0 && close(fd) == 0;
}

void need_counting(void)
{
    require(can_open(PERF_TYPE_SOFTWARE, false, 0, -1), "this user may not use perf_event");
}

static bool breakpoints_count(void)
{
    static volatile uint32_t word;
    const int fd = open_event((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                                       .bp_type = HW_BREAKPOINT_W,
                                                       .bp_addr = (uintptr_t)&word,
                                                       .bp_len = sizeof(word),
                                                       .exclude_kernel = 1},
                              0, -1);
    uint64_t count = 0;

    if (fd < 0)
        return false;
    word = 1;
    word = 2;
    assert_ok(read(fd, &count, sizeof(count)));
    close(fd);
    return count == 2;
}

void need_breakpoints(void)
{
    static bool checked; /* later, the case itself may hold every slot */

    if (checked)
        return;
    need_counting();
    require(breakpoints_count(), "write breakpoints do not count on this machine");
    checked = true;
}

static int read_number(const char *path, int otherwise)
{
    FILE *file = fopen(path, "re");
    char text[16];

    if (file == NULL)
        return otherwise;
    const bool has_text = fgets(text, sizeof(text), file) != NULL;
    fclose(file);
    return has_text ? (int)strtol(text, NULL, 10) : otherwise;
}

void need_unmasked_writes(void)
{
#ifdef __aarch64__
    skip_because("on arm64 the workload blocks signals around each watched write");
#endif
}

void need_repaired_calls(void)
{
#ifdef __aarch64__
    skip_because("only on x86 is a system call that a block has interrupted repaired");
#endif
}

void need_ptrace(void)
{
    const int highest_scope = geteuid() == 0 ? 2 : 1;

    require(read_number("/proc/sys/kernel/yama/ptrace_scope", 0) <= highest_scope,
            "kernel.yama.ptrace_scope forbids attaching to a child");
}

void need_kernel_mode(void)
{
    if (!can_open(PERF_TYPE_SOFTWARE, true, 0, -1))
        skip_because("this user may not count kernel mode");
}

void need_system_wide(void)
{
    if (!can_open(PERF_TYPE_SOFTWARE, false, -1, sched_getcpu()))
        skip_because("this user may not count a whole CPU");
}

bool has_hardware_pmu(void)
{
    return can_open(PERF_TYPE_HARDWARE, false, 0, -1);
}

int paranoid_level(void)
{
    return read_number("/proc/sys/kernel/perf_event_paranoid", 4);
}

void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[2] = {{0}};

    assert_ok(syscall(SYS_capset, &header, none));
}

void become_user(uid_t user)
{
    /* This makes pfmrun's preload fetch the library now. The build may be in a private folder. */
    (void)!access("/sys/kernel/perfmon/version", F_OK);
    if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(user) != 0)
        skip_because("only root can become another user");
    assert_ok(prctl(PR_SET_DUMPABLE, 1L, 0L, 0L, 0L));
}

void become_unprivileged(void)
{
    if (geteuid() == 0)
        become_user(NOBODY);
}

static const cpu_set_t *first_affinity(void)
{
    static cpu_set_t cpus;

    if (CPU_COUNT(&cpus) == 0)
        assert_ok(sched_getaffinity(0, sizeof(cpus), &cpus));
    return &cpus;
}

void need_two_cpus(void)
{
    if (CPU_COUNT(first_affinity()) < 2)
        skip_because("there is only one CPU");
}

int pin_to_cpu(unsigned nth)
{
    cpu_set_t one;
    int cpu = 0;

    assert_in_range(nth, 0, CPU_COUNT(first_affinity()) - 1);
    while (!CPU_ISSET(cpu, first_affinity()) || nth-- > 0)
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert_ok(sched_setaffinity(0, sizeof(one), &one));
    return cpu;
}

void set_policy(int policy, int priority)
{
    if (sched_setscheduler(0, policy, &(struct sched_param){priority}) < 0)
        skip_because("this user may not choose a real-time policy");
}

void *memory_ending_after(size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = (size + page - 1) / page * page;
    char *memory =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ok(memory);
    assert_ok(mprotect(memory + usable, page, PROT_NONE));
    return memory + usable - size;
}
