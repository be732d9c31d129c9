/* Serves /sys/kernel/perfmon to the programs under the filter. */
#include "seccomp/seccomp.h"

#include "hooks/paths.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/stat.h>

/* No path in the tree is as long as this. */
#define PATH_PREFIX_SIZE 256

struct __attribute__((packed)) i386_stat64 {
    uint64_t device;
    uint32_t padding_1;
    uint32_t short_inode;
    uint32_t mode;
    uint32_t links;
    uint32_t user;
    uint32_t group;
    uint64_t special_device;
    uint32_t padding_2;
    int64_t size;
    uint32_t block_size;
    uint64_t blocks;
    uint32_t times[3][2];
    uint64_t inode;
};

static int explained(int result)
{
    return sys_is_resource_error(result) ? own_fd_refuse(-result, "a file of /sys/kernel/perfmon")
                                         : result;
}

static int serve_open(struct request *request, const char *path, int flags)
{
    const int fd =
        SYS_INT(openat, AT_FDCWD, path, O_CLOEXEC | (flags & (O_DIRECTORY | O_NONBLOCK)));
    if (fd < 0)
        return explained(fd);

    const int theirs = request_give(request, fd, (flags & O_CLOEXEC) != 0);
    close(fd);
    return theirs;
}

static int serve_stat(struct request *request, int fd, uint64_t address)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -errno;
    if (!request->is_i386)
        return request_write(&request->frontend, address, &status, sizeof(status));

    const uint32_t time = (uint32_t)status.st_mtime;
    const struct i386_stat64 narrow = {
        .device = status.st_dev,
        .short_inode = (uint32_t)status.st_ino,
        .mode = status.st_mode,
        .links = (uint32_t)status.st_nlink,
        .user = status.st_uid,
        .group = status.st_gid,
        .size = status.st_size,
        .block_size = (uint32_t)status.st_blksize,
        .blocks = (uint64_t)status.st_blocks,
        .times = {{time}, {time}, {time}},
        .inode = (uint32_t)status.st_ino, /* a wider inode gives EOVERFLOW in the old stat */
    };
    return request_write(&request->frontend, address, &narrow, sizeof(narrow));
}

static int serve_statx(struct request *request, int fd, unsigned mask, uint64_t address)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH, mask, &status) < 0)
        return -errno;
    return request_write(&request->frontend, address, &status, sizeof(status));
}

/* `args` are the arguments after the path. */
static int serve_in_tree(struct request *request, enum trap trap, const char *relative,
                         const __u64 *args)
{
    struct sysfs_backing backing = {.for_writing = trap == TRAP_ACCESS && (args[0] & W_OK) != 0};
    int result = hooks_open_backing(relative, &backing);

    if (result < 0)
        return result;
    if (trap == TRAP_OPEN)
        result = serve_open(request, backing.path, (int)args[0]);
    else if (trap == TRAP_ACCESS)
        result = explained(SYS_INT(access, backing.path, args[0]));
    else if (trap == TRAP_STAT)
        result = serve_stat(request, backing.fd, args[0]);
    else
        result = serve_statx(request, backing.fd, (unsigned)args[1], args[2]);
    close(backing.fd);
    return result;
}

void files_serve(struct request *request, struct trapped_call call)
{
    const __u64 *args = request->notification.data.args + call.path_argument;
    char path[PATH_PREFIX_SIZE];
    const ssize_t size = request_read(request, path, args[0], sizeof(path));
    const bool is_whole = size > 0 && memchr(path, '\0', (size_t)size) != NULL;
    const char *relative = is_whole ? within_tree(path) : NULL;

    /* The path may be in the tree, and after ENOENT a libpfm falls back on other calls' numbers. */
    if (sys_is_resource_error(size)) {
        request_answer(request, process_refuse(request->frontend.tid, (int)-size));
        return;
    }
    if (size == -EPERM)
        log_warn("process %d is not dumpable, so pfmrun cannot serve it: if it is a static perfmon "
                 "program, make its file readable",
                 request->frontend.tid);
    if (relative == NULL) {
        request_pass_on(request);
        return;
    }
    request_answer(request, serve_in_tree(request, call.trap, relative, args + 1));
}
