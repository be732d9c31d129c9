/* Mounts the file system, and sets up its FUSE session. */
#include "daemon.h"

#include <linux/fuse.h>

/* A blocked reader holds a thread, and its interrupt needs another. This is libfuse's limit. */
#define MOST_THREADS      100000
#define MOST_IDLE_THREADS 32

/* From Linux 6.6, a flag in the reply to INIT lets `buffer` be mapped with MAP_SHARED. */
#ifdef FUSE_CAP_DIRECT_IO_ALLOW_MMAP

static void ask_for_shared_mappings(struct fuse_conn_info *connection)
{
    connection->want |= connection->capable & FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
}

static int intercept_replies(struct fuse_session *session)
{
    (void)session;
    return 0;
}

#else

/* libfuse before 3.16 lacks the flag, so its reply is edited. Old kernels ignore both bits. */
#define INIT_FLAG_EXTENDED            (UINT32_C(1) << 30)
#define INIT_FLAG2_DIRECT_IO_CAN_MMAP (UINT32_C(1) << 4)

static THREAD_LOCAL bool is_answering_init;

static void ask_for_shared_mappings(struct fuse_conn_info *connection)
{
    (void)connection;
    is_answering_init = true;
}

static ssize_t write_reply(int fd, struct iovec *parts, int count, void *unused)
{
    (void)unused;
    if (is_answering_init && count == 2 && parts[1].iov_len >= sizeof(struct fuse_init_out)) {
        struct fuse_init_out *reply = parts[1].iov_base;
        reply->flags |= INIT_FLAG_EXTENDED;
        reply->flags2 |= INIT_FLAG2_DIRECT_IO_CAN_MMAP;
    }
    is_answering_init = false;
    return writev(fd, parts, count);
}

static ssize_t read_request(int fd, void *request, size_t size, void *unused)
{
    (void)unused;
    return read(fd, request, size);
}

static int intercept_replies(struct fuse_session *session)
{
    static const struct fuse_custom_io IO = {.writev = write_reply, .read = read_request};

    return fuse_session_custom_io(session, &IO, fuse_session_fd(session));
}

#endif

static void on_init(void *unused, struct fuse_conn_info *connection)
{
    (void)unused;
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO);
    ask_for_shared_mappings(connection);
}

static int check_device(void)
{
    const int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);

    if (device >= 0)
        return close(device);
    if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
        return set_error(errno,
                         "FUSE is not available: /dev/fuse is missing; run modprobe fuse, or "
                         "give the container that device");
    return set_error(errno,
                     "FUSE is not available: cannot open /dev/fuse (%s); its usual mode is 0666",
                     strerror(errno));
}

static struct fuse_session *new_session(void)
{
    static struct fuse_lowlevel_ops operations = {.init = on_init};
    char *words[] = {"pfmfs", "-o", "fsname=pfmfs,subtype=pfmfs,default_permissions,noatime"};
    struct fuse_args arguments = FUSE_ARGS_INIT((int)COUNT_OF(words), words);

    tree_add_operations(&operations);
    file_add_operations(&operations);

    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
    fuse_opt_free_args(&arguments);
    return session;
}

int mount_begin(const char *mountpoint, struct fuse_session **session)
{
    const int result = check_device();

    if (result < 0)
        return result;
    *session = new_session();
    if (*session == NULL)
        return no_memory();
    file_session = *session;
    if (fuse_session_mount(*session, mountpoint) != 0) {
        fuse_session_destroy(*session);
        return set_error(EPERM,
                         "cannot mount %s: that needs a directory of your own and fusermount3 (in "
                         "the package fuse3), or in a container CAP_SYS_ADMIN",
                         mountpoint);
    }
    if (intercept_replies(*session) == 0)
        return 0;
    mount_end(*session);
    return no_memory();
}

int mount_serve(struct fuse_session *session)
{
    struct fuse_loop_config *threads = fuse_loop_cfg_create();
    if (threads == NULL)
        return no_memory();

    fuse_loop_cfg_set_max_threads(threads, MOST_THREADS);
    fuse_loop_cfg_set_idle_threads(threads, MOST_IDLE_THREADS);

    const int result = fuse_session_loop_mt(session, threads);
    fuse_loop_cfg_destroy(threads);
    return result;
}

void mount_end(struct fuse_session *session)
{
    fuse_session_unmount(session);
    fuse_session_destroy(session);
}
