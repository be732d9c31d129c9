#include "scratch.h"

#include "stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static char directory[] = "/tmp/pfm-stress-XXXXXX";

void scratch_enter(void)
{
    assert_non_null(mkdtemp(directory));
    assert_ok(chdir(directory));
    setenv("TMPDIR", directory, 1);
    setenv("XDG_RUNTIME_DIR", directory, 1);
}

void scratch_leave(void)
{
    assert_ok(chdir("/"));
    assert_ok(rmdir(directory));
}

void need_pfmfs(void)
{
    require(PFMFS[0] != '\0', "pfmfs was not built");
    require(access("/dev/fuse", R_OK | W_OK) == 0, "/dev/fuse is missing or cannot be opened");
}

bool pfmfs_is_mounted(void)
{
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    char line[1024];
    bool found = false;

    assert_non_null(mounts);
    while (!found && fgets(line, sizeof(line), mounts) != NULL)
        found = strstr(line, directory) != NULL;
    fclose(mounts);
    return found;
}

static void be_pfmfs(void *program)
{
    char socket[sizeof(directory) + sizeof(SCRATCH_SOCKET)];

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, (long)SIGTERM); /* so that a case that fails leaves no mount */
    snprintf(socket, sizeof(socket), "%s/" SCRATCH_SOCKET, directory);
    setenv("PFMCOMPAT_FS_SOCKET", socket, 1);
    assert_ok(execl(program, "pfmfs", "-f", SCRATCH_MOUNT, NULL));
}

pid_t pfmfs_start(void)
{
    return pfmfs_start_from(PFMFS);
}

pid_t pfmfs_start_from(const char *program)
{
    assert_ok(mkdir(SCRATCH_MOUNT, 0700));

    const pid_t daemon = child_start(be_pfmfs, (void *)program);
    WAIT_UNTIL(pfmfs_is_mounted() || thread_state(daemon) == 'Z');
    if (!pfmfs_is_mounted()) {
        rmdir(SCRATCH_MOUNT);
        scratch_leave();
        require(false, "pfmfs cannot mount here");
    }
    return daemon;
}

static void be_fusermount(void *unused)
{
    (void)unused;
    assert_ok(execlp("fusermount3", "fusermount3", "-uz", SCRATCH_MOUNT, NULL));
}

void pfmfs_clear_remains(void)
{
    if (pfmfs_is_mounted())
        assert_child_succeeds(child_start(be_fusermount, NULL));
    unlink(SCRATCH_SOCKET);
}
