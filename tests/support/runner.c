/* The main of a program made of CASEs: starts a process for each and reports in TAP. */
#include "cases.h"
#include "waiting.h"
#include "worker.h"
#include "workload.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASE_OPTION     "--in-case"
#define DEFAULT_SECONDS 30
#define DEFAULT_JOBS    8
#define MAX_JOBS        64
#define MAX_WORDS       32
#define MAX_ATTEMPTS    3

struct job {
    const struct test_case *test; /* NULL in a free slot */
    pid_t pid;
    int output;
    uint64_t deadline;
    bool timed_out;
    unsigned attempt;
    uint64_t migrated_before;
};

static struct job jobs[MAX_JOBS];
static unsigned running, reported, failed;
static bool verbose;

static void set_variables(const char *list)
{
    static const char *const INHERITED[] = {"PFMCOMPAT_MODE",      "PFMCOMPAT_PMU",
                                            "PFMCOMPAT_USER_ONLY", "PFMCOMPAT_LOG_FILE",
                                            "PFMCOMPAT_LOG",       "LIBPFM_FORCE_PMU"};
    char *words = strdup(list != NULL ? list : "");

    for (size_t i = 0; i < COUNT_OF(INHERITED); i++)
        unsetenv(INHERITED[i]);
    setenv("PFMCOMPAT_MAP", WORKLOAD_MAP, 1);
    if (getenv("TEST_TRACE") != NULL)
        setenv("PFMCOMPAT_LOG", "trace", 1);
    for (char *name = strtok(words, " "); name != NULL; name = strtok(NULL, " ")) {
        char *value = strchr(name, '=');
        *value++ = '\0';
        if (*value != '\0')
            setenv(name, value, 1);
        else
            unsetenv(name);
    }
    free(words);
}

static _Noreturn void become_case(const struct job *job)
{
    static char program[PATH_MAX];
    static char launcher[2 * PATH_MAX];
    const char *given = getenv("TEST_LAUNCHER");
    const char *words[MAX_WORDS + 4];
    size_t count = 0;
    sigset_t none;

    setpgid(0, 0);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(job->output, STDOUT_FILENO);
    dup2(job->output, STDERR_FILENO);
    snprintf(launcher, sizeof(launcher), "%s", given != NULL ? given : "");
    set_variables(job->test->env);

    for (char *word = strtok(launcher, " "); word && count < MAX_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    assert_ok(readlink("/proc/self/exe", program, sizeof(program) - 1));
    words[count++] = program;
    words[count++] = CASE_OPTION;
    words[count++] = job->test->name;
    words[count] = NULL;
    execvp(words[0], (char **)words);
    fail_at(__FILE__, __LINE__, "cannot run %s: %s", words[0], strerror(errno));
}

static uint64_t migrated_pages(void)
{
    FILE *file = fopen("/proc/vmstat", "re");
    uint64_t pages = 0;
    char line[128];

    assert_non_null(file);
    while (fgets(line, sizeof(line), file) != NULL)
        if (strncmp(line, "pgmigrate_", strlen("pgmigrate_")) == 0)
            pages += strtoull(strchr(line, ' '), NULL, 10);
    fclose(file);
    return pages;
}

static void start(const struct test_case *test, unsigned attempt)
{
    struct job *job = jobs;

    while (job->test != NULL)
        job++;
    *job = (struct job){
        .test = test,
        .attempt = attempt,
        .migrated_before = migrated_pages(),
        .output = (int)assert_ok(memfd_create("output", MFD_CLOEXEC)),
        .deadline = deadline_in(test->seconds != 0 ? test->seconds : DEFAULT_SECONDS),
    };
    assert_ok(fcntl(job->output, F_SETFL, O_APPEND));
    job->pid = (pid_t)assert_ok(fork());
    if (job->pid == 0)
        become_case(job);
    setpgid(job->pid, job->pid);
    running++;
}

static void report(const struct job *job, int status)
{
    const bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == SKIP_STATUS;
    const bool passed = status == 0 || skipped;
    FILE *output = fdopen(job->output, "r");
    char line[1024];

    printf("%s %u - %s", passed ? "ok" : "not ok", ++reported, job->test->name);
    rewind(output);
    while (skipped && fgets(line, sizeof(line), output) != NULL)
        if (strncmp(line, SKIP_PREFIX, strlen(SKIP_PREFIX)) == 0)
            printf(" # SKIP %.*s", (int)(strcspn(line, "\n") - strlen(SKIP_PREFIX)),
                   line + strlen(SKIP_PREFIX));
    printf("\n");

    rewind(output);
    while ((verbose || !passed) && fgets(line, sizeof(line), output) != NULL)
        if (strncmp(line, "[====", 5) != 0 && strncmp(line, "[ RUN", 5) != 0)
            printf("#   %.*s\n", (int)strcspn(line, "\n"), line);
    if (job->timed_out)
        printf("#   ran out of time\n");
    else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT)
        printf("#   ended by signal %d (%s)\n", WTERMSIG(status), strsignal(WTERMSIG(status)));
    fclose(output);
    failed += !passed;
}

/* A page that the kernel is migrating faults when it is touched, which no case can foresee. */
static bool was_disturbed(const struct job *job, int status)
{
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && job->attempt < MAX_ATTEMPTS &&
           migrated_pages() != job->migrated_before;
}

/* The case is reaped last, so that its id still names its process group and no other. */
static void look_at(struct job *job)
{
    siginfo_t ended = {0};
    int status = 0;

    waitid(P_PID, (id_t)job->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    job->timed_out = ended.si_pid == 0 && now_ns() > job->deadline;
    if (ended.si_pid == 0 && !job->timed_out)
        return;
    kill(-job->pid, SIGKILL);
    waitpid(job->pid, &status, 0);

    const struct job ended_job = *job;
    job->test = NULL;
    running--;
    if (!was_disturbed(&ended_job, status)) {
        report(&ended_job, status);
        return;
    }
    printf("# %s failed while the kernel migrated pages, and is run again\n", ended_job.test->name);
    close(ended_job.output);
    start(ended_job.test, ended_job.attempt + 1);
}

static sigset_t awaited_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

static void wait_until_at_most(unsigned limit)
{
    const sigset_t signals = awaited_signals();
    const struct timespec tick = {.tv_sec = 1};

    while (running > limit) {
        const int signal = sigtimedwait(&signals, NULL, &tick);
        const bool interrupted = signal == SIGINT || signal == SIGTERM;

        for (struct job *job = jobs; job < jobs + MAX_JOBS; job++) {
            if (interrupted)
                job->deadline = 0;
            if (job->test != NULL)
                look_at(job);
        }
        if (interrupted)
            exit(EXIT_FAILURE);
    }
}

static bool is_selected(const struct test_case *test, char **patterns)
{
    if (*patterns == NULL)
        return true;
    while (*patterns != NULL && strstr(test->name, *patterns) == NULL)
        patterns++;
    return *patterns != NULL;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], CASE_OPTION) == 0)
        return case_run_here(argv[2]);
    if (argc == 3 && strcmp(argv[1], WORKER_OPTION) == 0)
        worker_resume_after_exec(argv[2]);

    const sigset_t signals = awaited_signals();
    const unsigned wanted = number_from_environment("TEST_JOBS", DEFAULT_JOBS);
    const unsigned at_once = wanted < MAX_JOBS ? wanted : MAX_JOBS;

    verbose = argc > 1 && strcmp(argv[1], "-v") == 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (const struct test_case *test = cases_registered(); test != NULL; test = test->next) {
        if (!is_selected(test, argv + 1 + verbose))
            continue;
        wait_until_at_most(test->alone ? 0 : at_once - 1);
        start(test, 1);
        if (test->alone)
            wait_until_at_most(0);
    }
    wait_until_at_most(0);
    printf("1..%u\n", reported);
    return failed == 0 && reported > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
