/*
 * Signals at random moments to a sampling monitor, its target or both. Everything must end by
 * itself, and leave no process, mount or file. The case adopts all orphans: that shows it any
 * stray, and keeps the kernel from continuing a stopped target of an orphaned group.
 */
#include "monitor.h"
#include "scratch.h"
#include "stress.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define CONTEXT_DIRECTORY SCRATCH_MOUNT "/ctx/monitor"
#define ALL_SAMPLES       (MONITOR_HITS / MONITOR_PERIOD)

struct frontend {
    const char *launcher; /* or NULL */
    const char *program;
    bool by_files;
};

enum victim {
    VICTIM_LAUNCHED, /* what the user started: the monitor, pfmrun, or pfmfs */
    VICTIM_MONITOR,
    VICTIM_TARGET,
    VICTIM_BOTH, /* the whole job, as from a terminal */
};

struct run {
    const struct frontend *frontend;
    bool blocks;
    unsigned entries;
    int signal; /* 0 for none */
    enum victim victim;
    enum stage after;
    unsigned delay_us;

    pid_t job;
    pid_t daemon;
    int pipe[2];
    struct report latest;
    bool job_has_ended;
    bool daemon_has_ended;
    int job_status;
};

static _Noreturn void give_up(const struct run *run, const char *what)
{
    printf("%s: %s, %u entries, signal %d to victim %d at %u us after stage %d; now at stage %d "
           "with %u samples, status 0x%x; job '%c', monitor '%c', target '%c'\n",
           what, run->blocks ? "blocking" : "free", run->entries, run->signal, run->victim,
           run->delay_us, run->after, run->latest.stage, run->latest.samples, run->job_status,
           thread_state(run->job) ?: '-', thread_state(run->latest.monitor) ?: '-',
           thread_state(run->latest.target) ?: '-');
    kill(-run->job, SIGKILL);
    if (run->daemon != 0 && !run->daemon_has_ended)
        kill(run->daemon, SIGKILL);
    pfmfs_clear_remains();
    rmdir(SCRATCH_MOUNT);
    scratch_leave();
    fail_at(__FILE__, __LINE__, "%s", what);
}

static void be_monitor(void *argument)
{
    const struct run *run = argument;
    char entries[16];

    snprintf(entries, sizeof(entries), "%u", run->entries);
    const char *words[] = {run->frontend->launcher,
                           run->frontend->program,
                           run->blocks ? "blocking" : "free",
                           entries,
                           run->frontend->by_files ? CONTEXT_DIRECTORY : NULL,
                           NULL};
    const char **command = words + (words[0] == NULL);

    setpgid(0, 0);
    signal(SIGINT, SIG_DFL); /* a shell starts its background jobs with it ignored */
    assert_ok(dup2(run->pipe[1], MONITOR_REPORT_FD));
    assert_ok(execv(command[0], (char **)command));
}

/* False once the monitor and the target have both gone. */
static bool take_reports(struct run *run, int timeout_ms)
{
    while (poll(&(struct pollfd){.fd = run->pipe[0], .events = POLLIN}, 1, timeout_ms) > 0) {
        if (read(run->pipe[0], &run->latest, sizeof(run->latest)) == 0)
            return false;
        timeout_ms = 0;
    }
    return true;
}

/* False once no child is left. */
static bool reap(struct run *run)
{
    int status = 0;
    pid_t child = 0;

    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
        run->daemon_has_ended |= child == run->daemon;
        run->job_has_ended |= child == run->job;
        run->job_status = child == run->job ? status : run->job_status;
    }
    return child == 0;
}

#define AWAIT(run, condition, complaint)                                                           \
    for (const uint64_t deadline = deadline_in(PATIENCE_SECONDS); !(condition); sleep_us(100))     \
        if (now_ns() > deadline)                                                                   \
    give_up(run, complaint)

/* Its parent may have reaped it, and its id may be a stranger's by now. */
static void signal_member(const struct run *run, pid_t pid, int signal)
{
    const int process = (int)syscall(SYS_pidfd_open, (long)pid, 0L);

    if (process < 0)
        return;
    if (getpgid(pid) == run->job)
        syscall(SYS_pidfd_send_signal, (long)process, (long)signal, NULL, 0L);
    close(process);
}

static bool hits_daemon(const struct run *run)
{
    return run->daemon != 0 && run->signal != 0 &&
           (run->victim == VICTIM_LAUNCHED || run->victim == VICTIM_BOTH);
}

static void send_to_victim(const struct run *run, int signal)
{
    if (hits_daemon(run))
        kill(run->daemon, signal);
    if (run->victim == VICTIM_BOTH)
        kill(-run->job, signal);
    else if (run->victim != VICTIM_LAUNCHED)
        signal_member(run, run->victim == VICTIM_TARGET ? run->latest.target : run->latest.monitor,
                      signal);
    else if (run->daemon == 0)
        kill(run->job, signal);
}

/* A context of pfmfs outlives its client by design, until somebody removes it. */
static bool job_is_over(struct run *run)
{
    reap(run);
    if (run->job_has_ended && run->daemon != 0)
        rmdir(CONTEXT_DIRECTORY);
    return !take_reports(run, 1) && run->job_has_ended;
}

static void clear_up(struct run *run)
{
    AWAIT(run, job_is_over(run), "the job hangs");
    if (run->daemon != 0 && !run->daemon_has_ended)
        kill(run->daemon, SIGTERM);
    AWAIT(run, !reap(run), "a process is left");
    close(run->pipe[0]);
    if (run->daemon == 0)
        return;
    if (hits_daemon(run) && run->signal == SIGKILL)
        pfmfs_clear_remains();
    if (pfmfs_is_mounted() || access(SCRATCH_SOCKET, F_OK) == 0 || rmdir(SCRATCH_MOUNT) != 0)
        give_up(run, "a mount or a socket is left");
}

static void judge(const struct run *run)
{
    const bool is_fatal = run->signal == SIGINT || run->signal == SIGKILL;
    const bool spares_target = run->victim == VICTIM_LAUNCHED || run->victim == VICTIM_MONITOR;

    if (is_fatal && hits_daemon(run))
        return; /* its client fails as it may */
    if (is_fatal && run->victim != VICTIM_TARGET && WIFSIGNALED(run->job_status) &&
        WTERMSIG(run->job_status) == run->signal)
        return;
    if (run->job_status != 0 || run->latest.stage < (is_fatal ? STAGE_TARGET_KILLED : STAGE_DONE))
        give_up(run, "the monitor or its target failed");
    /* Somebody else's SIGCONT lets a blocked target run on, uncounted. */
    if (run->latest.samples > ALL_SAMPLES || (run->blocks && run->latest.samples < ALL_SAMPLES &&
                                              (run->signal == 0 || (spares_target && !is_fatal))))
        give_up(run, "the samples do not add up");
}

struct pace {
    unsigned start_us;
    unsigned sampling_us;
};

/* True if the monitor had not finished when the signal was sent. */
static bool perform(struct run *run, struct dice *dice, struct pace *pace)
{
    run->daemon = run->frontend->by_files ? pfmfs_start() : 0;
    assert_ok(pipe2(run->pipe, O_CLOEXEC));

    const uint64_t start = now_ns();
    run->job = child_start(be_monitor, run);
    setpgid(run->job, run->job);
    close(run->pipe[1]);
    AWAIT(run, run->latest.stage >= run->after || !take_reports(run, 1), "the monitor hangs");

    const uint64_t ready = now_ns();
    sleep_us(run->delay_us);
    const bool is_in_time = take_reports(run, 0) && run->latest.stage < STAGE_DONE;
    if (run->signal != 0)
        send_to_victim(run, run->signal);
    if (run->signal == SIGSTOP) {
        sleep_us(roll(dice, 0, 3000));
        send_to_victim(run, SIGCONT);
    }
    if (run->signal == 0) {
        AWAIT(run, run->latest.stage == STAGE_DONE || !take_reports(run, 1), "the monitor hangs");
        *pace = (struct pace){(unsigned)((ready - start) / 1000),
                              (unsigned)((now_ns() - ready) / 1000)};
    }
    clear_up(run);
    judge(run);
    return is_in_time;
}

/* Every 24 runs have each signal, victim and mode once, after an undisturbed run to set the pace.
 */
static void disturb(struct frontend frontend)
{
    static const int SIGNALS[] = {SIGINT, SIGKILL, SIGSTOP};
    const unsigned runs = stress_size(24, 1008);
    struct dice dice = dice_for(0);
    struct pace pace = {0, 0};
    unsigned in_time = 0;

    need_breakpoints();
    assert_ok(prctl(PR_SET_CHILD_SUBREAPER, 1L));
    scratch_enter();
    for (unsigned i = 0; i < runs; i++) {
        struct run run = {.frontend = &frontend,
                          .blocks = i / 12 % 2 == 0,
                          .entries = roll(&dice, 0, 3),
                          .after = STAGE_SAMPLING};
        if (i % 12 == 0)
            perform((struct run[]){run}, &dice, &pace);

        run.signal = SIGNALS[i % 3];
        run.victim = i % 4;
        run.delay_us = roll(&dice, 0, pace.sampling_us * 3 / 4);
        if (roll(&dice, 0, 3) == 0) {
            const bool needs_ids = run.victim == VICTIM_MONITOR || run.victim == VICTIM_TARGET;
            /* Linux leaves a child stopped if its group is stopped and continued during the fork.
             */
            const bool needs_fork = run.victim == VICTIM_BOTH && run.signal == SIGSTOP;
            run.after = needs_ids || needs_fork ? STAGE_FORKED : STAGE_LAUNCHED;
            run.delay_us = roll(&dice, 0, pace.start_us);
        }
        in_time += perform(&run, &dice, &pace);
    }
    scratch_leave();
    figure("%u runs, %u of them hit before the monitor had finished", runs, in_time);
}

CASE_WITH(interrupts_of_a_relinked_monitor, .seconds = 200)
{
    disturb((struct frontend){NULL, MONITOR_RELINKED, false});
}

CASE_WITH(interrupts_of_a_monitor_with_the_drop_in_library, .seconds = 200)
{
    disturb((struct frontend){NULL, MONITOR_DROPIN, false});
}

CASE_WITH(interrupts_of_a_preloaded_monitor, .seconds = 200)
{
    disturb((struct frontend){PFMRUN, MONITOR_OLD, false});
}

CASE_WITH(interrupts_of_a_static_monitor, .seconds = 200)
{
    require(MONITOR_STATIC[0] != '\0', "pfmrun was built without seccomp");
    need_ptrace();
    disturb((struct frontend){PFMRUN, MONITOR_STATIC, false});
}

CASE_WITH(interrupts_of_pfmfs_and_its_client, .seconds = 200)
{
    need_pfmfs();
    disturb((struct frontend){NULL, MONITOR_RELINKED, true});
}
