/* Usage: count-faults PROGRAM [ARGUMENT]... Prints the page faults that it takes from its exec. */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_SKIP 77

int main(int argc, char **argv)
{
    const struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
    };
    const int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    uint64_t count = 0;
    int status = 0;

    if (counter < 0 || argc < 2)
        err(1, "page faults cannot be counted");
    if (personality(ADDR_NO_RANDOMIZE) < 0)
        err(STATUS_SKIP, "the count depends on addresses, which cannot be fixed here");
    if (fork() == 0) {
        execv(argv[1], argv + 1);
        _exit(127);
    }
    if (wait(&status) < 0 || status != 0 || read(counter, &count, sizeof(count)) != sizeof(count))
        errx(1, "%s has failed", argv[1]);
    printf("%" PRIu64 "\n", count);
    return 0;
}
