/* pfmfs beside a FUSE file with fixed text, and its profiles and pfmreport beside perf's. */
#include "sides.h"

#define FUSE_USE_VERSION 312

#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define READS         2000
#define CACHE_SECONDS 86400.0
#define FILE_INODE    (FUSE_ROOT_ID + 1)

static const char TEXT[] = "# set reg value event\n0 0 123456789 task-clock\n0 1 123 page-faults\n";

static struct mount {
    char path[32];
    pid_t daemon;
    int directory; /* that holds `pmds` */
} ours = {"/tmp/pfmbench-XXXXXX", 0, -1}, trivial = {"/tmp/pfmbench-XXXXXX", 0, -1};

static struct stat attributes_of(fuse_ino_t inode)
{
    return (struct stat){.st_ino = inode,
                         .st_mode = inode == FUSE_ROOT_ID ? S_IFDIR | 0555 : S_IFREG | 0444,
                         .st_nlink = 1};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    (void)parent, (void)name;
    fuse_reply_entry(request, &(struct fuse_entry_param){.ino = FILE_INODE,
                                                         .attr = attributes_of(FILE_INODE),
                                                         .attr_timeout = CACHE_SECONDS,
                                                         .entry_timeout = CACHE_SECONDS});
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    const struct stat attributes = attributes_of(inode);

    (void)info;
    fuse_reply_attr(request, &attributes, CACHE_SECONDS);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    (void)inode;
    info->direct_io = true;
    fuse_reply_open(request, info);
}

/* The row's reader always has room for all of it. */
static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    (void)inode, (void)size, (void)info;
    fuse_reply_buf(request, TEXT, offset == 0 ? strlen(TEXT) : 0);
}

static void serve_trivially(const char *path)
{
    static const struct fuse_lowlevel_ops OPERATIONS = {
        .lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read};
    char *words[] = {"pfmbench"};
    struct fuse_args arguments = FUSE_ARGS_INIT(1, words);
    struct fuse_session *session =
        fuse_session_new(&arguments, &OPERATIONS, sizeof(OPERATIONS), NULL);

    signal(SIGTERM, SIG_DFL); /* libfuse replaces no other handler */
    if (session != NULL && fuse_set_signal_handlers(session) == 0 &&
        fuse_session_mount(session, path) == 0) {
        fuse_session_loop(session);
        fuse_session_unmount(session);
    }
}

static void serve_with_pfmfs(const char *path)
{
    setenv("PFMCOMPAT_FS_SOCKET", "off", 1);
    execl(PFMFS_PATH, "pfmfs", "-f", path, (char *)NULL);
}

static void start(struct mount *mount, void (*serve)(const char *path))
{
    struct stat before;
    struct stat now;

    if (mkdtemp(mount->path) == NULL)
        bench_fail("mkdtemp: %s", strerror(errno));
    BENCH_MUST(stat(mount->path, &before));
    mount->daemon = (pid_t)BENCH_MUST(fork());
    if (mount->daemon == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        serve(mount->path);
        _exit(EXIT_FAILURE);
    }
    while (stat(mount->path, &now) != 0 || now.st_dev == before.st_dev) {
        if (waitpid(mount->daemon, NULL, WNOHANG) != 0) {
            mount->daemon = 0;
            bench_skip("FUSE cannot be mounted here");
        }
        usleep(1000);
    }
}

static void set_up(int variant)
{
    static const char COMMANDS[] = "event 0 task-clock\nevent 1 page-faults\nload self\nstart\n";
    char context[64];

    (void)variant;
    start(&trivial, serve_trivially);
    start(&ours, serve_with_pfmfs);
    snprintf(context, sizeof(context), "%s/ctx/bench", ours.path);
    BENCH_MUST(mkdir(context, 0700));
    ours.directory = (int)BENCH_MUST(open(context, O_PATH));
    trivial.directory = (int)BENCH_MUST(open(trivial.path, O_PATH));

    const int ctl = (int)BENCH_MUST(openat(ours.directory, "ctl", O_WRONLY));
    BENCH_MUST(write(ctl, COMMANDS, strlen(COMMANDS)));
    close(ctl);
}

static void end(struct mount *mount)
{
    if (mount->directory >= 0)
        close(mount->directory);
    if (mount->daemon > 0 && kill(mount->daemon, SIGTERM) == 0)
        waitpid(mount->daemon, NULL, 0);
    rmdir(mount->path);
}

static void tear_down(void)
{
    end(&ours);
    end(&trivial);
}

static void read_to_the_end(const struct mount *mount)
{
    const int fd = (int)BENCH_MUST(openat(mount->directory, "pmds", O_RDONLY));
    char text[4096];

    if (BENCH_MUST(read(fd, text, sizeof(text))) == 0 || read(fd, text, sizeof(text)) != 0)
        bench_fail("pmds did not come in one read");
    close(fd);
}

static void read_ours(void)
{
    read_to_the_end(&ours);
}

static void read_trivial(void)
{
    read_to_the_end(&trivial);
}

static double time_ours(void)
{
    return bench_time_ns(read_ours, READS) / 1000;
}

static double time_trivial(void)
{
    return bench_time_ns(read_trivial, READS) / 1000;
}

BENCH_ROW(pfmfs_pmds, .name = "pfmfs-pmds", .work = "open, read and close pmds, 2 running counters",
          .unit = "us", .peer_name = "trivial FUSE file", .factor = 2, .set_up = set_up,
          .ours = time_ours, .peer = time_trivial, .tear_down = tear_down)

/* The rows below run shell lines, in which $ctx is the mount's ctx/ and $work is a command. */
enum work {
    NOTHING,
    COMPUTING,
    FAULTING,
    SPAWNING,
};

static const struct {
    const char *event, *period, *command;
} WORK[] = {
    [NOTHING] = {"task-clock", "250000", TARGET_PATH " compute 1"},
    [COMPUTING] = {"task-clock", "100000", TARGET_PATH " compute 10000"},
    [FAULTING] = {"page-faults", "1", TARGET_PATH " faults 500000"},
    [SPAWNING] = {"task-clock", "250000", "xargs -a numbers -n1 true"},
};

#define FOLLOW_INTO(file)                                                                          \
    "mkdir $ctx/job; printf '%s\\n' \"event 0 $event\" \"period 0 $period\" 'buffer 64M' "         \
    ">$ctx/job/ctl;"                                                                               \
    "cat $ctx/job/" file " >ours & "                                                               \
    "sh -c 'printf \"follow self\\nstart\\n\" >$0 && exec $work' $ctx/job/ctl;"                    \
    "wait $!; ! grep '^overflows [1-9]' $ctx/job/status >&2 || exit; rmdir $ctx/job"

#define PERF_RECORD                                                                                \
    "perf record -q --no-buildid --no-bpf-event -m 4M -e $event:u -c $period -o theirs $work"

static double cpu_ms_of_pfmfs(void)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(ours.daemon, &clock) != 0 || clock_gettime(clock, &used) != 0)
        bench_fail("pfmfs has ended");
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* Returns the CPU time of the shell, of all that it runs and of pfmfs, in milliseconds. */
static double run_lines(const char *lines)
{
    const double before = bench_cpu_ms() + cpu_ms_of_pfmfs();

    program_finish(program_prepare((const char *const[]){"sh", "-ec", lines, NULL}));
    return bench_cpu_ms() + cpu_ms_of_pfmfs() - before;
}

static void set_up_profiling(int work)
{
    char contexts[64];

    need_perf();
    scratch_enter();
    start(&ours, serve_with_pfmfs);
    snprintf(contexts, sizeof(contexts), "%s/ctx", ours.path);
    setenv("ctx", contexts, 1);
    setenv("event", WORK[work].event, 1);
    setenv("period", WORK[work].period, 1);
    setenv("work", WORK[work].command, 1);
    run_lines("seq 500 >numbers");
}

static void tear_down_profiling(void)
{
    end(&ours);
    scratch_remove();
}

static double follow(void)
{
    return run_lines(FOLLOW_INTO("perf.data"));
}

static double record(void)
{
    return run_lines(PERF_RECORD);
}

static double follow_as_text(void)
{
    return run_lines(FOLLOW_INTO("drain"));
}

static double record_as_text(void)
{
    return run_lines(PERF_RECORD "; perf script -i theirs -F pid,tid,period,time,ip >text");
}

#define PROFILING                                                                                  \
    .unit = "CPU ms", .factor = 1, .within_noise = true, .rounds = 5,                              \
    .tear_down = tear_down_profiling
#define FOLLOWING                                                                                  \
    PROFILING, .peer_name = "perf record", .set_up = set_up_profiling, .ours = follow,             \
               .peer = record

BENCH_ROW(follow_small, .name = "follow-small",
          .work = "profiling a command that does nothing, from mkdir to rmdir", .variant = NOTHING,
          FOLLOWING)
BENCH_ROW(follow_clock, .name = "follow-10khz", .work = "profiling a computation at 10 kHz",
          .variant = COMPUTING, FOLLOWING)
BENCH_ROW(follow_faults, .name = "follow-faults",
          .work = "saving a sample of each of 500,000 page faults", .variant = FAULTING, FOLLOWING)
BENCH_ROW(follow_spawns, .name = "follow-spawns", .work = "profiling 500 short processes",
          .variant = SPAWNING, FOLLOWING)
BENCH_ROW(drain_faults, .name = "drain-faults", .work = "saving 500,000 samples as text",
          .variant = FAULTING, PROFILING, .peer_name = "perf record and perf script",
          .set_up = set_up_profiling, .ours = follow_as_text, .peer = record_as_text)

#ifdef PFMREPORT_PATH

static void set_up_report(int work)
{
    set_up_profiling(work);
    follow();
}

static double our_report(void)
{
    return run_lines(PFMREPORT_PATH " ours >text");
}

static double perf_report(void)
{
    return run_lines("perf report -i ours --stdio --sort symbol,dso >text 2>&1");
}

#define REPORTING                                                                                  \
    PROFILING, .peer_name = "perf report", .set_up = set_up_report, .ours = our_report,            \
               .peer = perf_report

BENCH_ROW(report_small, .name = "report-small", .work = "a report of a few samples",
          .variant = NOTHING, REPORTING)
BENCH_ROW(report_large, .name = "report-large", .work = "a report of 500,000 samples",
          .variant = FAULTING, REPORTING)
BENCH_ROW(report_spawns, .name = "report-spawns", .work = "a report of 500 processes",
          .variant = SPAWNING, REPORTING)

#endif

/* Each reader has a started context of its own, on a shell that sleeps. */
static double waiting_share(void)
{
    static const char *const LINES[] = {
        "sh", "-ec",
        "for n in $(seq 100); do mkdir $ctx/$n;"
        "printf '%s\\n' 'event 0 page-faults' 'period 0 1e9' 'buffer 64K' \"load $$\" start "
        ">$ctx/$n/ctl;"
        "cat $ctx/$n/perf.data >/dev/null & done; kill -STOP $$; rmdir $ctx/*; wait",
        NULL};
    const pid_t shell = (pid_t)BENCH_MUST(fork());
    int status = 0;

    if (shell == 0)
        _exit(execvp(LINES[0], (char *const *)LINES));
    if (waitpid(shell, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
        bench_fail("the readers did not start");
    sleep(1);

    const double before = cpu_ms_of_pfmfs();
    sleep(1);

    const double used_ms = cpu_ms_of_pfmfs() - before;
    kill(shell, SIGCONT);
    waitpid(shell, NULL, 0);
    return used_ms / 1000 * 100;
}

BENCH_ROW(waiting, .name = "pfmfs-waiting",
          .work = "pfmfs's share of a CPU while 100 readers wait, each on a context", .unit = "%",
          .allowance = 1, .rounds = 1, .set_up = set_up_profiling, .ours = waiting_share,
          .tear_down = tear_down_profiling)
