/*
 * A perfmon2 program in the old style, built in every form that pfmrun serves. Its first argument
 * names a scenario, which prints what it saw. The event is a write to a watched word.
 */
#include "workload.h"

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define BASE        8000
#define SELECT      (0x510000 | EVENT_A)
#define BUFFER_SIZE 8192
#define TREE        "/sys/kernel/perfmon"

#define MUST(call) must((long)(call), #call)

int pfm_initialize(void);

static char **arguments;

static int must(long result, const char *call)
{
    if (result == -1)
        err(1, "%s", call);
    return (int)result;
}

static __attribute__((noinline)) void write_word(unsigned times)
{
    while (times-- > 0)
        *(volatile char *)WATCHED_ADDRESS = 1;
}

static int create(bool with_buffer)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = BUFFER_SIZE};
    pfarg_ctx_t context = {0};

    return MUST(with_buffer
                    ? pfm_create_context(&context, PFM_DFL_SMPL_NAME, &format, sizeof(format))
                    : pfm_create_context(&context, NULL, NULL, 0));
}

static void begin(int fd, pid_t target, uint64_t period)
{
    pfarg_pmc_t pmc = {.reg_value = SELECT};
    pfarg_pmd_t pmd = {.reg_value = -period, .reg_long_reset = -period, .reg_short_reset = -period};
    pfarg_load_t load = {.load_pid = (uint32_t)target};

    pmd.reg_flags = period != 0 ? PFM_REGFL_OVFL_NOTIFY : 0;
    MUST(pfm_write_pmcs(fd, &pmc, 1));
    MUST(pfm_write_pmds(fd, &pmd, 1));
    MUST(pfm_load_context(fd, &load));
    MUST(pfm_start(fd, NULL));
}

static uint64_t count_of(int fd)
{
    pfarg_pmd_t pmd = {0};

    MUST(pfm_read_pmds(fd, &pmd, 1));
    return pmd.reg_value;
}

static const pfm_dfl_smpl_hdr_t *map_buffer(int fd)
{
    const void *buffer = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);

    if (buffer == MAP_FAILED)
        err(1, "mmap");
    return buffer;
}

static void *count_in_thread(void *writes)
{
    const int fd = create(false);

    write_word(5);
    begin(fd, gettid(), 0);
    write_word((uintptr_t)writes);
    MUST(pfm_stop(fd));
    write_word(5);
    printf("count %" PRIu64 "\n", count_of(fd));
    close(fd);
    return NULL;
}

static void count(void)
{
    pthread_t thread;

    count_in_thread((void *)100);
    count_in_thread((void *)200); /* the close has freed the thread */
    pthread_create(&thread, NULL, count_in_thread, (void *)300);
    pthread_join(thread, NULL);
}

static void sample(void)
{
    const int fd = create(true);
    const pfm_dfl_smpl_hdr_t *header = map_buffer(fd);
    const pfm_dfl_smpl_entry_t *entries = (const void *)(header + 1);
    unsigned ours = 0;

    begin(fd, getpid(), 10);
    write_word(255);
    MUST(pfm_stop(fd));
    for (uint64_t i = 0; i < header->hdr_count; i++)
        ours += entries[i].pid == (uint32_t)getpid() && entries[i].ip - (uintptr_t)write_word < 128;
    printf("%" PRIu64 " samples, %u in the loop\n", header->hdr_count, ours);
}

static void notify(void)
{
    const int fd = create(false);
    pfarg_msg_t message;
    siginfo_t info;
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGIO);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    MUST(fcntl(fd, F_SETOWN, getpid()));
    MUST(fcntl(fd, F_SETSIG, SIGIO));
    MUST(fcntl(fd, F_SETFL, O_ASYNC));
    begin(fd, getpid(), 20);
    for (int round = 0; round < 200; round++) {
        write_word(20);
        MUST(sigwaitinfo(&awaited, &info));
        const int size = MUST(read(fd, &message, sizeof(message)));
        printf("message %u of %d bytes, %s descriptor\n", message.type, size,
               info.si_fd == fd && info.si_code == POLL_IN ? "right" : "wrong");
        MUST(pfm_restart(fd));
    }
}

/* The launcher cannot be a tracer, since these programs are. */
static void trace_child(void)
{
    const int fd = create(false);
    const pid_t child = MUST(fork());
    pfarg_msg_t message;

    if (child == 0) {
        MUST(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        raise(SIGSTOP);
        write_word(77);
        _exit(0);
    }
    MUST(waitpid(child, NULL, 0));
    begin(fd, child, 0);
    MUST(ptrace(PTRACE_DETACH, child, NULL, NULL));
    MUST(read(fd, &message, sizeof(message)));
    MUST(waitpid(child, NULL, 0));
    printf("message %u, count %" PRIu64 "\n", message.type, count_of(fd));
}

static void look_at_tree(void)
{
    DIR *formats = opendir(TREE "/formats");
    char model[32] = "";
    struct stat status;

    for (struct dirent *entry; formats != NULL && (entry = readdir(formats)) != NULL;)
        if (strcmp(entry->d_name, "default") == 0)
            puts("format default");
    if (formats != NULL)
        closedir(formats);
    MUST(read(MUST(open(TREE "/pmu_desc/model", O_RDONLY)), model, sizeof(model) - 1));
    printf("pmu %s", model);
    MUST(stat(TREE "/version", &status));
    printf("version has mode %o and %d bytes\n", status.st_mode, (int)status.st_size);
    MUST(access(TREE, R_OK));
    printf("missing file: %s\n", open(TREE "/nothing", O_RDONLY) < 0 ? strerror(errno) : "opened");
}

static void ignore_signal(int number)
{
    (void)number;
}

static void map_under_signals(void)
{
    const struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    const struct itimerval often = {{0, 500}, {0, 500}};
    const int fd = create(true);
    unsigned good = 0;
    sigset_t mask;

    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < 100; i++) {
        const pfm_dfl_smpl_hdr_t *header = map_buffer(fd);
        good += header->hdr_buf_size == BUFFER_SIZE;
        munmap((void *)header, BUFFER_SIZE);
    }
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("%u mappings, %d stray descriptors, %s\n", good, dup(fd) - fd - 1,
           sigismember(&mask, SIGALRM) ? "masked" : "unmasked");
}

static void read_under_signals(void)
{
    const struct sigaction action = {.sa_handler = ignore_signal}; /* no SA_RESTART, as of old */
    const int fd = create(false);
    pfarg_pmd_t pmd = {0};
    unsigned failures = 0;

    begin(fd, getpid(), 0);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < 5000; i++)
        failures += pfm_read_pmds(fd, &pmd, 1) < 0 || access(TREE, R_OK) < 0;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%u calls failed\n", failures);
}

/* A call that took effect twice would fail the second time. */
static void load_under_stops(void)
{
    const int fd = create(false);
    const pid_t self = getpid();
    const pid_t child = MUST(fork());
    unsigned failures = 0;

    while (child == 0 && kill(self, SIGSTOP) == 0 && kill(self, SIGCONT) == 0)
        usleep(100);
    if (child == 0)
        _exit(0);
    begin(fd, self, 0);
    for (int i = 0; i < 1000; i++)
        failures += pfm_unload_context(fd) < 0 ||
                    pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)self}) < 0;
    kill(child, SIGKILL);
    printf("%u calls failed\n", failures);
}

static int sessions(void)
{
    const int file = MUST(open(TREE "/task_sessions_count", O_RDONLY));
    char text[16] = "";

    MUST(read(file, text, sizeof(text) - 1));
    close(file);
    return (int)strtol(text, NULL, 10);
}

/* perfmon2 had queued the end message when wait returned, and freed the thread when close did. */
static void check_promptness(void)
{
    unsigned late_messages = 0;
    unsigned late_sessions = 0;

    for (int round = 0; round < 50; round++) {
        int fd = create(false);
        const pid_t child = MUST(fork());

        if (child == 0) {
            MUST(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
            _exit(raise(SIGSTOP));
        }
        MUST(waitpid(child, NULL, 0));
        begin(fd, child, 0);
        MUST(ptrace(PTRACE_DETACH, child, NULL, NULL));
        MUST(waitpid(child, NULL, 0));
        late_messages += poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 1;
        close(fd);

        fd = create(false);
        begin(fd, getpid(), 0);
        late_sessions += sessions() != 1;
        close(fd);
        late_sessions += sessions() != 0;
    }
    printf("%u messages and %u session counts were late\n", late_messages, late_sessions);
}

static void report_errno(const char *what, bool failed)
{
    printf("%s: %s\n", what, failed ? strerror(errno) : "no error");
}

static void misuse(void)
{
    const int fd = create(false);
    pfarg_pmd_t pmd = {0};

    report_errno("wild pointer", pfm_write_pmds(fd, (pfarg_pmd_t *)4096, 1) < 0);
    report_errno("other descriptor", pfm_read_pmds(STDOUT_FILENO, &pmd, 1) < 0);
    report_errno("no descriptor", pfm_stop(-1) < 0);
    report_errno("no buffer", mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED);
}

static void map_with_each_protection(void)
{
    static const int PROTECTIONS[] = {PROT_NONE, PROT_READ | PROT_EXEC, PROT_WRITE};
    const int fd = create(true);

    for (size_t i = 0; i < 3; i++) {
        report_errno("private", mmap(NULL, 4096, PROTECTIONS[i], MAP_PRIVATE, fd, 0) == MAP_FAILED);
        report_errno("shared", mmap(NULL, 4096, PROTECTIONS[i], MAP_SHARED, fd, 0) == MAP_FAILED);
    }
    report_errno("tree", open(TREE "/debug", O_WRONLY) < 0);
}

/* Often enough for a frontend to remember the descriptor and the vector. */
static void read_repeatedly(const char *what, int fd, pfarg_pmd_t *pmd)
{
    for (int i = 0; i < 4; i++) {
        if (pfm_read_pmds(fd, pmd, 1) < 0) {
            report_errno(what, true);
            return;
        }
    }
    printf("%s: %" PRIu64 "\n", what, pmd->reg_value);
}

static pfarg_pmd_t kept_pmd;

static void reuse(void)
{
    const int first = create(false);
    const int second = create(false);

    MUST(pfm_write_pmds(first, &(pfarg_pmd_t){.reg_value = 1}, 1));
    MUST(pfm_write_pmds(second, &(pfarg_pmd_t){.reg_value = 2}, 1));
    MUST(dup2(first, 9));
    read_repeatedly("first", 9, &kept_pmd);
    MUST(pfm_write_pmds(first, &(pfarg_pmd_t){.reg_num = 1, .reg_value = 5}, 1));
    kept_pmd.reg_num = 1;
    read_repeatedly("another register", 9, &kept_pmd);
    kept_pmd.reg_num = 0;
    MUST(dup2(second, 9));
    read_repeatedly("replaced", 9, &kept_pmd);
    MUST(dup2(STDOUT_FILENO, 9));
    read_repeatedly("another file", 9, &kept_pmd);
    MUST(dup2(first, 9));
    read_repeatedly("back", 9, &kept_pmd);
    close(9);
    read_repeatedly("closed", 9, &kept_pmd);
    read_repeatedly("read-only", first,
                    mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* Without address randomisation, the new image has its vector where the old one had. */
static void read_across_exec(void)
{
    if (arguments[0] != NULL) {
        read_repeatedly("after", 9, &kept_pmd);
        return;
    }
    MUST(dup2(create(false), 9));
    MUST(pfm_write_pmds(9, &(pfarg_pmd_t){.reg_value = 7}, 1));
    read_repeatedly("before", 9, &kept_pmd);
    fflush(stdout);
    MUST(execl("/proc/self/exe", "old", "exec", "again", NULL));
}

static volatile sig_atomic_t *signals_handled;

static void count_signal(int number)
{
    (void)number;
    ++*signals_handled;
}

static void do_nothing(void)
{
}

static _Noreturn void overflow_and_exec(int round, int handler_flags)
{
    const int fd = create(false);

    sigaction(SIGIO, &(struct sigaction){.sa_handler = count_signal, .sa_flags = handler_flags},
              NULL);
    MUST(fcntl(fd, F_SETOWN, getpid()));
    MUST(fcntl(fd, F_SETFL, O_ASYNC));
    MUST(fcntl(fd, F_SETFD, round % 2 == 0 ? FD_CLOEXEC : 0));
    begin(fd, getpid(), 2);
    close(STDOUT_FILENO);
    if (round % 4 >= 2) /* one that fails must leave the signal on */
        execl("/", "old", NULL);
    write_word(2);
    execl("/proc/self/exe", "old", "nothing", NULL);
    _exit(1);
}

/* The overflow's signal is still on its way from pfmrun when the exec begins. */
static void exec_after_overflows(void)
{
    const int rounds = (int)strtol(arguments[0], NULL, 10);
    int killed = 0;
    int failed = 0;

    signals_handled = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    for (int round = 0; round < rounds; round++) {
        int status;
        if (MUST(fork()) == 0)
            overflow_and_exec(round, arguments[1] == NULL ? SA_RESTART : 0);
        MUST(wait(&status));
        killed += WIFSIGNALED(status);
        failed += WIFEXITED(status) && WEXITSTATUS(status) != 0;
    }
    printf("%d handled, %d killed, %d failed\n", *signals_handled, killed, failed);
}

/* Runs the rest of the arguments, which get the context as descriptor 9. */
static void lend(void)
{
    const int fd = create(true);

    begin(fd, getpid(), 0);
    write_word(42);
    fflush(stdout);
    if (MUST(fork()) == 0) {
        dup2(fd, 9);
        MUST(execv(arguments[0], arguments));
    }
    MUST(wait(NULL));
}

static void borrow(void)
{
    const uint64_t counted = count_of(9);

    printf("count %" PRIu64 " and %" PRIu64 " bytes\n", counted, map_buffer(9)->hdr_buf_size);
}

/* As a libpfm does before pfm_initialize. */
static void create_as_2_2(void)
{
    int32_t context[32] = {0};

    MUST(syscall(BASE, context, NULL, (size_t)0));
    begin(context[5], getpid(), 0);
    write_word(22);
    printf("count %" PRIu64 "\n", count_of(context[5]));
}

static void count_as_3_0(void)
{
    pfarg_pmr_t pmc = {.reg_value = SELECT};
    pfarg_pmr_t pmd = {0};
    const int fd = MUST(syscall(BASE, 0, NULL, NULL, NULL, (size_t)0));

    MUST(syscall(BASE + 1, fd, 0, PFM_RW_PMC, &pmc, sizeof(pmc)));
    MUST(syscall(BASE + 1, fd, 0, PFM_RW_PMD, &pmd, sizeof(pmd)));
    MUST(syscall(BASE + 3, fd, 0, getpid()));
    MUST(syscall(BASE + 4, fd, 0, PFM_ST_START));
    write_word(30);
    MUST(syscall(BASE + 2, fd, 0, PFM_RW_PMD, &pmd, sizeof(pmd)));
    printf("count %" PRIu64 "\n", pmd.reg_value);
}

static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    {"count", count},
    {"sample", sample},
    {"notify", notify},
    {"child", trace_child},
    {"tree", look_at_tree},
    {"map", map_under_signals},
    {"misuse", misuse},
    {"lend", lend},
    {"borrow", borrow},
    {"v2.2", create_as_2_2},
    {"v3", count_as_3_0},
    {"reuse", reuse},
    {"exec", read_across_exec},
    {"signals", read_under_signals},
    {"stops", load_under_stops},
    {"prompt", check_promptness},
    {"protections", map_with_each_protection},
    {"nothing", do_nothing},
    {"overflow-exec", exec_after_overflows},
};

int main(int argc, char **argv)
{
    MUST(mmap((void *)WATCHED_ADDRESS, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
              -1, 0));
    write_word(1);
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof(SCENARIOS) / sizeof(SCENARIOS[0]); i++) {
        if (strcmp(argv[1], SCENARIOS[i].name) != 0)
            continue;
        if (SCENARIOS[i].run != create_as_2_2 && pfm_initialize() != 0)
            errx(3, "not supported");
        SCENARIOS[i].run();
        fflush(stdout); /* a plug-in may have a libc of its own, which never exits */
        return 0;
    }
    errx(2, "no such scenario");
}
