/*
 * A sampling monitor like libpfm's task_smpl, for interrupts.c to disturb. It reports on a
 * pipe, which its target keeps open too.
 *
 *     monitor blocking|free ENTRIES [DIRECTORY]
 *
 * With 0 entries there is no buffer. With a directory, it makes that in pfmfs and uses its files.
 */
#include "monitor.h"

#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool blocks;
static unsigned entries;
static int go[2];

static void report(enum stage stage, pid_t target, uint64_t samples)
{
    const struct report report = {stage, getpid(), target, (unsigned)samples};

    assert_ok(write(MONITOR_REPORT_FD, &report, sizeof(report)));
}

static void be_target(void *unused)
{
    char byte;

    (void)unused;
    close(go[1]);
    assert_ok(read(go[0], &byte, 1));
    cause(EVENT_A, MONITOR_HITS);
}

static void let_go(pid_t target)
{
    report(STAGE_SAMPLING, target, 0);
    close(go[1]);
}

/* A target that has been killed cannot be loaded on, started or restarted. */
static bool succeeds(long result)
{
    if (result == -1 && errno != ESRCH && errno != EBUSY && errno != EINVAL && errno != EPERM)
        assert_ok(result);
    return result != -1;
}

static uint64_t sample_by_calls(pid_t target)
{
    const uint32_t flags = blocks ? PFM_FL_NOTIFY_BLOCK : 0;
    const struct sampler sampler =
        entries > 0 ? new_sampler(flags, entries, 0) : (struct sampler){new_context(flags), NULL};
    uint64_t samples = 0;
    pfarg_msg_t message;

    program_sampler(sampler.fd, 0, EVENT_A, MONITOR_PERIOD);
    if (!succeeds(try_load(sampler.fd, target)) || !succeeds(pfm_start(sampler.fd, NULL)))
        return 0;
    let_go(target);
    while (assert_ok(read(sampler.fd, &message, sizeof(message))) && message.type != PFM_MSG_END) {
        const uint64_t batch = sampler.header != NULL ? sampler.header->hdr_count : 1;
        if (succeeds(pfm_restart(sampler.fd)) || entries == 0)
            samples += batch;
    }
    return samples + (sampler.header != NULL ? sampler.header->hdr_count : 0);
}

static uint64_t buffered(void)
{
    pfm_dfl_smpl_hdr_t header = {0};
    const int buffer = (int)assert_ok(open("buffer", O_RDONLY));

    assert_ok(read(buffer, &header, sizeof(header)));
    close(buffer);
    return header.hdr_count;
}

static uint64_t sample_by_files(pid_t target, const char *directory)
{
    const uint64_t size = entries > 0 ? HEADER_SIZE + 32 + entries * ENTRY_SIZE : 0;
    uint64_t samples = 0;
    pfarg_msg_t message;

    assert_ok(mkdir(directory, 0700));
    assert_ok(chdir(directory));

    const int ctl = (int)assert_ok(open("ctl", O_WRONLY));
    const int messages = (int)assert_ok(open("msg", O_RDONLY));
    if (!succeeds(dprintf(ctl,
                          "flags %s\nbuffer %lu\nevent 0 mem:%#x:w\npmd 0 -%d reset=-%d notify\n"
                          "load %d\nstart\n",
                          blocks ? "notify-block" : "none", size, WATCHED_ADDRESS, MONITOR_PERIOD,
                          MONITOR_PERIOD, target)))
        return 0;
    let_go(target);
    while (assert_ok(TEMP_FAILURE_RETRY(read(messages, &message, sizeof(message)))) &&
           message.type != PFM_MSG_END) {
        samples += entries > 0 ? buffered() : 1;
        assert_ok(dprintf(ctl, "restart\n"));
    }
    return samples + (entries > 0 ? buffered() : 0);
}

int main(int argc, char **argv)
{
    int status = 0;

    assert_in_range(argc, 3, 4);
    blocks = strcmp(argv[1], "blocking") == 0;
    entries = (unsigned)strtoul(argv[2], NULL, 10);
    workload_prepare();
    assert_ok(pipe(go));

    const pid_t target = child_start(be_target, NULL);
    report(STAGE_FORKED, target, 0);

    const uint64_t samples = argc > 3 ? sample_by_files(target, argv[3]) : sample_by_calls(target);
    close(go[1]);
    assert_ok(waitpid(target, &status, 0));
    report(status == 0 ? STAGE_DONE : STAGE_TARGET_KILLED, target, samples);
    _exit(
        0); /* LeakSanitizer stops the process at exit, and a SIGCONT could make it wait for ever */
}
