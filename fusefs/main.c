/* Reads pfmfs's options, checks the mount point, and starts the daemon. */
#include "daemon.h"

#include <getopt.h>
#include <sys/statfs.h>
#include <sys/wait.h>

#define EXIT_USAGE 2

static const char USAGE[] =
    "Usage: pfmfs [-f] [MOUNTPOINT]\n"
    "Show perfmon2 contexts as files, by default in $XDG_RUNTIME_DIR/pfm.\n"
    "\n"
    "  -f, --foreground  stay in the foreground\n"
    "  -h, --help        print this help\n"
    "  -V, --version     print the version\n"
    "\n"
    "Count the page faults of process $pid:\n"
    "  pfmfs && cd $XDG_RUNTIME_DIR/pfm/ctx && mkdir demo\n"
    "  printf '%s\\n' 'event 0 page-faults' \"load $pid\" start > demo/ctl || cat demo/error\n"
    "  cat demo/pmds\n"
    "\n"
    "Unmount with fusermount3 -u MOUNTPOINT, or with SIGTERM. pfmfs(1) lists the files and "
    "commands.\n";

static int parent_pipe = -1;

static int fail(int status)
{
    fprintf(stderr, "pfmfs: %s\n", log_last_error());
    return status;
}

static int refuse_mount_option(const char *options)
{
    if (strstr(options, "allow_") != NULL)
        return set_error(EPERM,
                         "-o %s is refused: other users would count with your rights; each can run "
                         "a pfmfs of their own",
                         options);
    return set_error(EINVAL, "-o %s is refused: pfmfs takes no mount options", options);
}

static int choose_mountpoint(const char *given, char path[PATH_MAX])
{
    const char *directory = getenv("XDG_RUNTIME_DIR");
    char usual[PATH_MAX];
    struct statfs file_system;
    struct stat file;

    if (given == NULL && (directory == NULL || directory[0] == '\0'))
        return set_error(EINVAL, "XDG_RUNTIME_DIR is not set: name a directory to mount on");
    if (given == NULL) {
        snprintf(usual, sizeof(usual), "%s/pfm", directory);
        mkdir(usual, 0700); /* the checks below explain a failure */
        given = usual;
    }

    /* statfs is never answered from a cache, so it shows a dead mount. */
    if (statfs(given, &file_system) != 0 && errno == ENOTCONN)
        return set_error(ENOTCONN,
                         "%s is the mount of a daemon that died: run fusermount3 -uz on it", given);
    if (realpath(given, path) == NULL || stat(path, &file) != 0)
        return set_error(errno, "cannot mount on %s: %s", given, strerror(errno));
    return S_ISDIR(file.st_mode) ? 0 : set_error(ENOTDIR, "%s is not a directory", given);
}

static void detach(void)
{
    const int null = open("/dev/null", O_RDWR);

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
    setsid();
    if (write(parent_pipe, "", 1) != 1)
        log_warn("the command that started pfmfs has gone");
    close(parent_pipe);
}

static int run(const char *mountpoint, void (*ready)(void))
{
    if (chdir("/") != 0) {
        set_error(errno, "cannot change to /: %s", strerror(errno));
        return fail(EXIT_FAILURE);
    }
    return daemon_run(mountpoint, ready) < 0 ? fail(EXIT_FAILURE) : EXIT_SUCCESS;
}

/* The engine's threads would not survive a fork, so the fork comes before the mount. */
static int run_in_background(const char *mountpoint)
{
    int ends[2];
    char byte;

    /* An inherited pipe would keep its reader waiting for as long as the daemon runs. */
    closefrom(STDERR_FILENO + 1);

    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        set_error(errno, "cannot start the daemon: %s", strerror(errno));
        return fail(EXIT_FAILURE);
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        parent_pipe = ends[1];
        return run(mountpoint, detach);
    }
    if (read(ends[0], &byte, 1) == 1)
        return EXIT_SUCCESS;
    waitpid(child, NULL, 0);
    return EXIT_FAILURE;
}

/* Keeps the daemon's own descriptors off the standard numbers, which detach() replaces. */
static void fill_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"foreground", no_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {NULL, 0, NULL, 0}};
    bool in_foreground = false;
    char mountpoint[PATH_MAX];

    fill_standard_descriptors();
    for (int option; (option = getopt_long(argc, argv, "fhVo:", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'f':
            in_foreground = true;
            break;
        case 'h':
            fputs(USAGE, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("pfmfs (pfmcompat) " PFMCOMPAT_VERSION);
            return EXIT_SUCCESS;
        case 'o':
            refuse_mount_option(optarg);
            return fail(EXIT_USAGE);
        default:
            fputs(USAGE, stderr);
            return EXIT_USAGE;
        }
    }
    if (argc - optind > 1) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (choose_mountpoint(argv[optind], mountpoint) < 0)
        return fail(EXIT_FAILURE);
    return in_foreground ? run(mountpoint, NULL) : run_in_background(mountpoint);
}
