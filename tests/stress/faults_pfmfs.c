/* Faults in pfmfs. A failure is explained in `error`, or in the log if there is no such file. */
#include "scratch.h"
#include "trials.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define CONTEXT SCRATCH_MOUNT "/ctx/story"

static struct worker worker;
static char text[BUFFER_SIZE];
static const char *(*explanation)(void) = trial_log;
static void (*story)(void);
/* A failed read of perf.data may move samples from the buffer, and so change `status`, to pfmfs. */
static bool is_streaming;

/* Closes `fd`, and keeps the errno of the first failure. */
static long closing(int fd, long result)
{
    const int error = errno;

    if (close(fd) < 0 && result >= 0)
        return -1;
    errno = error;
    return result;
}

static long read_into(char *to, size_t room, const char *path)
{
    const int fd = open(path, O_RDONLY);
    const long size = fd < 0 ? -1 : closing(fd, read(fd, to, room - 1));

    to[size > 0 ? size : 0] = '\0';
    return size;
}

static const char *error_file(void)
{
    static char error[2048];

    assert_ok(read_into(error, sizeof(error), CONTEXT "/error"));
    return error;
}

static const char *explain(void)
{
    return explanation();
}

static long get(const char *name)
{
    char path[64];

    snprintf(path, sizeof(path), CONTEXT "/%s", name);
    explanation = error_file;
    return read_into(text, sizeof(text), path);
}

static long get_outside(const char *path)
{
    explanation = trial_log;
    return read_into(text, sizeof(text), path);
}

static long list_contexts(void)
{
    const int fd = open(SCRATCH_MOUNT "/ctx", O_RDONLY | O_DIRECTORY);

    explanation = trial_log;
    return fd < 0 ? -1 : closing(fd, getdents64(fd, text, sizeof(text)));
}

static __attribute__((format(printf, 1, 2))) long command(const char *format, ...)
{
    const int fd = open(CONTEXT "/ctl", O_WRONLY);
    char line[128];
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    explanation = error_file;
    return fd < 0 ? -1 : closing(fd, write(fd, line, (size_t)length));
}

static bool take_snapshot(void *snapshot)
{
    const size_t part = SNAPSHOT_SIZE / 4;
    char *status = snapshot;

    if (is_streaming)
        return true;
    if (read_into(status, part, CONTEXT "/status") < 0) {
        assert_int_equal(errno, ENOENT);
        return true;
    }
    assert_ok(read_into(status + part, part, CONTEXT "/pmcs"));
    return read_into(status + 2 * part, part, CONTEXT "/pmds") >= 0;
}

static bool holds(const char *part)
{
    return strstr(text, part) != NULL;
}

static unsigned lines(void)
{
    unsigned count = 0;

    for (const char *at = text; *at != '\0'; at++)
        count += *at == '\n';
    return count;
}

static void count(void)
{
    STEP(mkdir(CONTEXT, 0700));
    STEP(command("event 0 mem:%#x:w\n", WATCHED_ADDRESS));
    STEP(command("pmd 0 1000\n"));
    STEP(command("set 1\n"));
    STEP(command("set 0\n"));
    STEP(command("load %d\n", worker.tid));
    STEP(command("start")); /* the close ends this line, or in doubt the release after it */
    WAIT_UNTIL(get("status") > 0 && holds("started yes"));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(command("event 1 page-faults\n"));
    STEP(get("pmds"));
    expect(holds("\n0 0 1025 mem:"));
    STEP(command("stop\n"));
    worker_cause(&worker, EVENT_A, HITS);
    STEP(command("unload\n"));
    STEP(get("counts"));
    expect(holds("\n0 0 1025 "));
    STEP(get("status"));
    expect(holds("state unloaded\n"));
    STEP(get("pmcs"));
    expect(holds(" page-faults"));
    STEP(get("sets"));
    expect(lines() == 3);
    STEP(get("error"));
    STEP(rmdir(CONTEXT));
}

static void sample(void)
{
    const unsigned entries = HITS / SCENE_PERIOD;
    pfm_dfl_smpl_hdr_t header;
    pfarg_msg_t message;

    assert_ok(mkdir(CONTEXT, 0700));
    assert_ok(command("event 0 mem:%#x:w\n", WATCHED_ADDRESS));
    STEP(command("flags notify-block\n"));
    STEP(command("buffer %lu\n", HEADER_SIZE + 32 + entries * ENTRY_SIZE));
    STEP(command("period 0 %d\n", SCENE_PERIOD));
    assert_ok(command("pmd 0 -%d reset=-%d notify\n", SCENE_PERIOD, SCENE_PERIOD));
    STEP(command("load %d\n", worker.tid));
    STEP(command("start\n"));
    worker_begin(&worker, EVENT_A, (uint64_t)2 * entries * SCENE_PERIOD + 1);
    WAIT_UNTIL(thread_state(worker.tid) == 't');
    assert_ok(get("status")); /* so that the service thread sends the message, or has done so */
    STEP(get("msg"));
    memcpy(&message, text, sizeof(message));
    expect(message.type == PFM_MSG_OVFL);
    STEP(get("samples"));
    expect(lines() == 1 + entries);
    STEP(get("buffer"));
    memcpy(&header, text, sizeof(header));
    expect(header.hdr_count == entries);
    STEP(command("restart\n"));
    /* The restart replays the backlog, and sends the next message itself. */
    if (logged_lines("notifications are lost") > 0) {
        expect(names_the_cause(trial_log()));
        return;
    }
    assert_ok(get("messages"));
    expect(holds("overflow pid="));
    STEP(get("drain"));
    expect(lines() == 1 + entries + holds("# gap"));
    WAIT_UNTIL(worker_is_done(&worker));
    STEP(get("pmds"));
    expect(holds("\n0 0 18446744073709551607 "));
    STEP(command("reset\n"));
    STEP(rmdir(CONTEXT));
}

/* Returns the number of samples that `size` bytes of records hold. */
static unsigned samples_among(size_t size)
{
    struct perf_event_header header = {0};
    unsigned count = 0;

    for (size_t at = 0; at < size; at += header.size) {
        memcpy(&header, text + at, sizeof(header));
        count += header.type == PERF_RECORD_SAMPLE;
        if (memcmp(text + at, "PERFILE2", 8) == 0)
            header.size = 16;
    }
    return count;
}

/* A read that fails must leave every sample for the next read. */
static void record(void)
{
    unsigned samples = 0;
    int stream = -1;
    long size = 0;

    assert_ok(mkdir(CONTEXT, 0700));
    assert_ok(command("event 0 mem:%#x:w\nperiod 0 1\nbuffer 64K\n", WATCHED_ADDRESS));
    STEP(command("follow %d\n", worker.tid));
    assert_ok(command("start\n"));
    worker_cause(&worker, EVENT_A, HITS);
    assert_ok(command("unload\n"));
    STEP(command("event 0 page-faults\n"));
    STEP(stream = open(CONTEXT "/perf.data", O_RDONLY));
    is_streaming = true;
    do {
        STEP(size = read(stream, text, sizeof(text)));
        samples += samples_among((size_t)size);
    } while (size > 0);
    close(stream);
    expect(samples == HITS);
}

static void look_around(void)
{
    long size = 0;

    assert_ok(mkdir(CONTEXT, 0700));
    STEP(size = list_contexts());
    expect(memmem(text, (size_t)size, "story", sizeof("story")) != NULL);
    STEP(get_outside(SCRATCH_MOUNT "/sys/version"));
    expect(strcmp(text, "2.82\n") == 0);
    STEP(command("multiplex page-faults task-clock\n"));
    assert_ok(get("pmcs"));
    expect(holds(" page-faults") && holds(" task-clock"));
    assert_ok(command("load %d\nstart\n", worker.tid));
    worker_exit(&worker);
    WAIT_UNTIL(get("status") > 0 && holds("exited yes"));
    STEP(get("messages"));
    expect(strcmp(text, "end\n") == 0);
    worker_reap(&worker);
    worker.tid = 0;
}

/* No event may be missing for want of memory. */
static void list_events(void)
{
    static char whole[1 << 20];
    static char again[sizeof(whole)];

    assert_in_range(read_into(whole, sizeof(whole), SCRATCH_MOUNT "/events"), 1, sizeof(whole) - 2);
    STEP(read_into(again, sizeof(again), SCRATCH_MOUNT "/events"));
    expect(strcmp(whole, again) == 0);
}

static void tell_in_mount(void)
{
    worker = worker_process();
    scratch_enter();

    const pid_t daemon = pfmfs_start_from(FAULTY_PFMFS);
    assert_ok(list_contexts()); /* it has started */
    const unsigned descriptors = descriptors_of(daemon, "");

    story();
    assert_true(rmdir(CONTEXT) == 0 || errno == ENOENT);
    WAIT_UNTIL(descriptors_of(daemon, "") <= descriptors && buffers_of(daemon) == 0);
    if (worker.tid != 0) {
        WAIT_UNTIL(thread_state(worker.tid) != 't');
        worker_end(&worker);
    }
    assert_ok(kill(daemon, SIGTERM));
    assert_child_succeeds(daemon); /* with LeakSanitizer, if it is there */
    assert_ok(rmdir(SCRATCH_MOUNT));
    scratch_leave();
}

#define STORY(name)                                                                                \
    FAULTS_CASE(pfmfs_faults_as_we_##name)                                                         \
    {                                                                                              \
        need_pfmfs();                                                                              \
        need_breakpoints();                                                                        \
        story = name;                                                                              \
        place = (struct place){VICTIM_TOOL, explain, take_snapshot};                               \
        try_each_fault(tell_in_mount, 12);                                                         \
    }

STORY(count)
STORY(sample)
STORY(record)
STORY(look_around)
STORY(list_events)
