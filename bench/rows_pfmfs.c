/* Reading a running context's `pmds` through pfmfs, against a FUSE file with fixed text. */
#include "bench.h"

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
