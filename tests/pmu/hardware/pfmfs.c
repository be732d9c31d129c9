/* Counting and sampling through /pfm on a real PMU driver. TEST_PFMFS names the server. */
#include "real_pmu.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static char mount_point[] = "/tmp/pfmfs-test.XXXXXX";

static void serve(void *unused)
{
    const char *server = getenv("TEST_PFMFS");

    (void)unused;
    prctl(PR_SET_PDEATHSIG, (long)SIGTERM, 0L, 0L, 0L);
    if (server != NULL)
        execl(server, server, "-f", mount_point, (char *)NULL);
    fail_at(__FILE__, __LINE__, "cannot run $TEST_PFMFS");
}

static const char *path_of(const char *name)
{
    static char path[100];

    snprintf(path, sizeof(path), "%s/ctx/test/%s", mount_point, name);
    return path;
}

/* Mounts a file system with one context. Gives the server. */
static pid_t mount_pfmfs(void)
{
    require(access("/dev/fuse", R_OK | W_OK) == 0, "this user may not use FUSE");
    assert_non_null(mkdtemp(mount_point));

    const pid_t server = child_start(serve, NULL);
    WAIT_UNTIL(mkdir(path_of(""), 0700) == 0);
    return server;
}

static void unmount_pfmfs(pid_t server)
{
    assert_ok(kill(server, SIGTERM));
    assert_child_succeeds(server);
    assert_ok(rmdir(mount_point));
}

static void control(const char *commands, pid_t target)
{
    const int fd = (int)assert_ok(open(path_of("ctl"), O_WRONLY));

    assert_ok(dprintf(fd, "%s\n", commands));
    if (target != 0)
        assert_ok(dprintf(fd, "load %d\nstart\n", target));
    assert_ok(close(fd));
}

/* Gives the number of rows that are no headings, and one column of each. */
static size_t read_column(const char *name, unsigned column, uint64_t *values, size_t room)
{
    FILE *file = fopen(path_of(name), "re");
    char line[200];
    size_t rows = 0;

    assert_non_null(file);
    while (rows < room && fgets(line, sizeof(line), file) != NULL) {
        char *next = line;

        if (line[0] == '#')
            continue;
        for (unsigned i = 0; i <= column; i++)
            values[rows] = strtoull(next, &next, 0);
        rows++;
    }
    fclose(file);
    return rows;
}

HARDWARE_CASE(pfmfs_counts_a_known_loop)
{
    const pid_t server = mount_pfmfs();
    struct worker child = worker_process();
    uint64_t counts[2] = {0};

    control("event 0 RETIRED_INSTRUCTIONS\nevent 1 cycles", child.tid);
    have_work(&child, WORK);
    control("stop", 0);
    have_work(&child, WORK);
    assert_int_equal(read_column("pmds", 2, counts, 2), 2);
    assert_about(counts[0], WORK);
    if (in_lab())
        assert_about(counts[1], WORK * lab_cycles_per_instruction());
    worker_end(&child);
    unmount_pfmfs(server);
}

HARDWARE_CASE(pfmfs_samples_once_a_period)
{
    need_overflows();

    const pid_t server = mount_pfmfs();
    struct worker child = worker_process();
    uint64_t periods[200] = {0};

    control("event 0 instructions\nperiod 0 1000000\nbuffer 65536", child.tid);
    have_work(&child, WORK + MILLION / 2);
    control("stop", 0);
    assert_int_equal(read_column("samples", 5, periods, COUNT_OF(periods)), WORK / MILLION);
    for (size_t i = 0; i < WORK / MILLION; i++)
        assert_int_equal(periods[i], MILLION);
    worker_end(&child);
    unmount_pfmfs(server);
}
