/* What pfmrun costs a program that has no use for it, and one that calls through seccomp. */
#include "sides.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STARTS        150
#define MAX_VARIABLES 16

static char *plain_environment[] = {"LC_ALL=C", NULL};
static char *preload_environment[MAX_VARIABLES + 1];
static char **environment;

static void take_environment_from_pfmrun(int variant)
{
    static const char *const command[] = {"env",       "-i",           "LC_ALL=C",
                                          PFMRUN_PATH, "/usr/bin/env", NULL};
    char *lines = strdup(program_finish(program_prepare(command)));

    (void)variant;
    if (lines == NULL || strstr(lines, "LD_PRELOAD=") == NULL)
        bench_fail("pfmrun has set no LD_PRELOAD");
    for (size_t i = 0; i < MAX_VARIABLES; i++)
        preload_environment[i] = strtok(i == 0 ? lines : NULL, "\n");
}

static void run_true(void)
{
    static char *const command[] = {"/bin/true", NULL};
    pid_t child = 0;
    int status = 0;

    if (posix_spawn(&child, command[0], NULL, NULL, command, environment) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        bench_fail("%s did not run", command[0]);
}

static double start_in(char **variables)
{
    const double before = bench_cpu_ms();

    environment = variables;
    for (unsigned i = 0; i < STARTS; i++)
        run_true();
    return (bench_cpu_ms() - before) * 1e3 / STARTS;
}

static double ours_starting(void)
{
    return start_in(preload_environment);
}

static double peer_starting(void)
{
    return start_in(plain_environment);
}

BENCH_ROW(preload_start, .name = "preload-start",
          .work = "spawn /bin/true and wait for it, as a descendant of pfmrun",
          .peer_name = "the same without pfmrun", .unit = "CPU us", .factor = 1.25, .rounds = 21,
          .set_up = take_environment_from_pfmrun, .ours = ours_starting, .peer = peer_starting)

#ifdef STATIC_READER_PATH

/* Commands that make no perfmon call: one looks at many files, and one starts many programs. */
static const char *const BYSTANDERS[] = {
    "cat /usr/include/*.h /usr/include/linux/*.h >/dev/null && ls -lR /usr/include >/dev/null",
    "i=0; while [ $i -lt 100 ]; do /bin/true; i=$((i + 1)); done",
};

static const char *bystander[] = {PFMRUN_PATH, "--static", "sh", "-c", NULL, NULL};

static void choose_bystander(int variant)
{
    bystander[4] = BYSTANDERS[variant];
    /* The supervisor becomes this process's child, so that its CPU time can be counted. */
    BENCH_MUST(prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L));
}

static double time_ms(const char *const command[])
{
    const double before = bench_cpu_ms();

    program_finish(program_prepare(command));
    while (wait(NULL) > 0)
        continue;
    return bench_cpu_ms() - before;
}

static double bystander_under_filter(void)
{
    return time_ms(bystander);
}

static double bystander_alone(void)
{
    return time_ms(bystander + 2);
}

BENCH_ROW(bystander_files, .name = "bystander-files",
          .work = "read and list /usr/include, under pfmrun --static",
          .peer_name = "the same without pfmrun", .unit = "CPU ms", .no_target = true, .variant = 0,
          .set_up = choose_bystander, .ours = bystander_under_filter, .peer = bystander_alone)

BENCH_ROW(bystander_starts, .name = "bystander-starts",
          .work = "a shell starts /bin/true 100 times, under pfmrun --static",
          .peer_name = "the same without pfmrun", .unit = "CPU ms", .no_target = true, .variant = 1,
          .set_up = choose_bystander, .ours = bystander_under_filter, .peer = bystander_alone)

#define CALLS          1000
#define EMPTY_CALL     8003
#define SET_FLAGS      SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP   1UL
#define KILLABLE_WAITS (1UL << 5)

static int context;
static pfarg_pmd_t pmds[SOFTWARE_EVENTS];

static double ours_calling(void)
{
    char map[256];

    snprintf(map, sizeof(map),
             "CPU_CLK_UNHALTED=%s,RETIRED_INSTRUCTIONS=%s,RETIRED_UOPS=%s,"
             "RETIRED_BRANCH_INSTRUCTIONS=%s",
             software_events[0].name, software_events[1].name, software_events[2].name,
             software_events[3].name);

    const char *const command[] = {PFMRUN_PATH, "--quiet", "--map", map, STATIC_READER_PATH, NULL};
    return strtod(program_finish(program_prepare(command)), NULL);
}

static void read_pmds(void)
{
    BENCH_MUST(pfm_read_pmds(context, pmds, SOFTWARE_EVENTS));
}

static void start_counting(void)
{
    context = ours_create(0, 0);
    for (uint16_t i = 0; i < SOFTWARE_EVENTS; i++) {
        ours_program(context, 0, i, &software_events[i], 0);
        pmds[i].reg_num = i;
    }
    ours_load_and_start(context, gettid());
}

static int trap_empty_call(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, EMPTY_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof(code) / sizeof(code[0]), code};
    const unsigned long flags =
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | KILLABLE_WAITS;

    BENCH_MUST(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
    return (int)BENCH_MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
}

static _Noreturn void answer_for_ever(int listener)
{
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
    ioctl(listener, SET_FLAGS, SYNC_WAKE_UP);
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
            _exit(EXIT_FAILURE);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){.id = request.id});
    }
}

static void empty_call(void)
{
    BENCH_MUST(syscall(EMPTY_CALL));
}

/* The caller counts on both sides, since the kernel moves its counters at each switch of task. */
static double peer_calling(void)
{
    const int listener = trap_empty_call();
    const pid_t server = (pid_t)BENCH_MUST(fork());

    if (server == 0)
        answer_for_ever(listener);
    close(listener);
    start_counting();

    const double notification = bench_time_ns(empty_call, CALLS);
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    return notification + bench_time_ns(read_pmds, CALLS);
}

BENCH_ROW(seccomp_call, .name = "seccomp-call",
          .work = "pfm_read_pmds in a static program, self, 4 software counters",
          .peer_name = "an empty notification from a counting thread, plus the call relinked",
          .unit = "ns", .factor = 1.8, .isolated = true, .rounds = 21, .ours = ours_calling,
          .peer = peer_calling)

#endif
