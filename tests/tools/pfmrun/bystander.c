/* A program that knows nothing of perfmon. Its first argument says what it does. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* Prints each signal that it gets. A real-time one is queued, so a second copy would show. */
static int report_signals(void)
{
    siginfo_t info;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGRTMIN);
    sigaddset(&set, SIGRTMAX);
    sigprocmask(SIG_BLOCK, &set, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready %d %d %s\n", getpid(), getppid(), isatty(STDIN_FILENO) ? "terminal" : "file");
    for (;;) {
        const int number = sigwaitinfo(&set, &info);
        if (number == SIGRTMAX)
            return 0;
        if (number > 0)
            printf("signal %d\n", number);
    }
}

/* What a program inherits, and the calls that the stub and the filter look at. */
static int report_state(const char *own_path)
{
    const char *forced = getenv("LIBPFM_FORCE_PMU");
    const char *image = mmap(NULL, 4, PROT_READ, MAP_PRIVATE, open(own_path, O_RDONLY), 0);
    const volatile uintptr_t bad_address = 8;
    struct utsname system;
    sigset_t mask;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("forced %s\n", forced != NULL ? forced : "nothing");
    printf("mapped %.3s\n", image != MAP_FAILED ? image + 1 : "nothing");
    printf("syscall %d %ld\n", syscall(SYS_getpid) == getpid(), syscall(SYS_close, -1));
    printf("SIGCHLD %s\n", signal(SIGCHLD, SIG_DFL) == SIG_IGN ? "ignored" : "default");
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&mask, number) == 1)
            printf("blocked %d\n", number);
    for (int fd = 0; fd < 1100; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    printf("bad path: %s\n",
           open((const char *)bad_address, O_RDONLY) < 0 ? strerror(errno) : "opened");
    printf("unmappable: %s\n", mmap(NULL, 4, PROT_READ, MAP_SHARED, STDOUT_FILENO, 0) == MAP_FAILED
                                   ? strerror(errno)
                                   : "mapped");
    printf("old number: %ld, %s\n", syscall(SYS_timerfd_settime, -1, 0, NULL, NULL),
           uname(&system) == 0 ? system.release : "");
    return 0;
}

static void ignore_signal(int number)
{
    (void)number;
}

/* None of these calls can fail with EINTR, although the handler lacks SA_RESTART. */
static int call_under_signals(const char *own_path)
{
    struct stat status;
    unsigned failures = 0;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 1000; i++) {
        const int fd = open(own_path, O_RDONLY);
        void *image = mmap(NULL, 4, PROT_READ, MAP_PRIVATE, fd, 0);
        DIR *root = opendir("/");

        failures += image == MAP_FAILED || root == NULL || stat("/", &status) < 0 ||
                    access("/no such file", F_OK) == 0 || errno != ENOENT ||
                    execl("/no such file", "none", NULL) == 0 || errno != ENOENT;
        munmap(image, 4);
        close(fd);
        if (root != NULL)
            closedir(root);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%u rounds failed\n", failures);
    return 0;
}

static int run_under(struct sock_fprog filter, char **command)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter) == 0)
        execv(command[0], command);
    return 99;
}

/* Runs a command as on a kernel before 5.19, which has no SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV.
 */
static int age_kernel(char **command)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1U << 5, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    return run_under((struct sock_fprog){sizeof(code) / sizeof(code[0]), code}, command);
}

/* Runs a command as a container does, with `action` for the system calls it has not heard of. */
static int confine(unsigned action, char **command)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 1000, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    return run_under((struct sock_fprog){sizeof(code) / sizeof(code[0]), code}, command);
}

/* Runs a command as a debugger does. */
static int trace(char **command)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(command[0], command);
        _exit(99);
    }
    while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, child, NULL, NULL);
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    const int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;

    if (strcmp(what, "exit") == 0)
        return number;
    if (strcmp(what, "raise") == 0)
        return raise(number);
    if (strcmp(what, "signals") == 0)
        return report_signals();
    if (strcmp(what, "state") == 0)
        return report_state(argv[0]);
    if (strcmp(what, "calls") == 0)
        return call_under_signals(argv[0]);
    if (strcmp(what, "old-kernel") == 0)
        return age_kernel(argv + 2);
    if (strcmp(what, "trace") == 0)
        return trace(argv + 2);
    if (strcmp(what, "undumpable") == 0)
        return prctl(PR_SET_DUMPABLE, 0L) == 0 ? execv(argv[2], argv + 2) : 99;
    if (strcmp(what, "deny") == 0)
        return confine(SECCOMP_RET_ERRNO | EPERM, argv + 2);
    if (strcmp(what, "kill") == 0)
        return confine(SECCOMP_RET_KILL_PROCESS, argv + 2);
    return 99;
}
