/*
 * Does what needs each kind of hook, with creation by whatever route the program has. It fails by
 * exiting with the line that did not hold.
 */
#include "probe.h"

#include <perfmon/perfmon_dfl_smpl.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROOT        "/sys/kernel/perfmon"
#define BUFFER_SIZE 8192
#define SCANNED_FDS 2048

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "probe.c:%d: %s (errno: %s)\n", line, condition, strerror(errno));
    exit(1);
}

void probe_files(void)
{
    /* Flags that the compiler cannot see make a fortified build call __open_2. */
    static volatile int read_only = O_RDONLY;
    char text[16] = "";
    struct stat status;

    FILE *version = fopen(ROOT "/version", "r");
    EXPECT(version != NULL);
    EXPECT(fgets(text, sizeof(text), version) != NULL && strcmp(text, "2.82\n") == 0);
    fclose(version);

    const int base = open(ROOT "/syscall", read_only);
    EXPECT(read(base, text, sizeof(text)) == 5 && memcmp(text, "8000\n", 5) == 0);
    close(base);

    DIR *formats = opendir(ROOT "/formats");
    EXPECT(formats != NULL);
    const struct dirent *entry;
    while ((entry = readdir(formats)) != NULL && strcmp(entry->d_name, "default") != 0) {
    }
    EXPECT(entry != NULL);
    closedir(formats);

    EXPECT(stat(ROOT "/pmu_desc", &status) == 0 && S_ISDIR(status.st_mode));
    EXPECT(stat("/dev/null", &status) == 0 && S_ISCHR(status.st_mode));
}

static int is_open(int fd)
{
    return syscall(SYS_fcntl, fd, F_GETFD) >= 0;
}

static void expect_child_is_reported(void)
{
    int status = 0;
    const pid_t child = fork();

    if (child == 0)
        _exit(7);
    EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

void probe_context(probe_creator *create)
{
    char was_open[SCANNED_FDS];
    pfarg_ctx_t context = {0};
    pfm_dfl_smpl_arg_t format = {.buf_size = BUFFER_SIZE};

    for (int other = 0; other < SCANNED_FDS; other++)
        was_open[other] = (char)is_open(other);
    const int fd = create(&context, PFM_DFL_SMPL_NAME, &format, sizeof(format));
    EXPECT(fd >= 0);

    const pfm_dfl_smpl_hdr_t *header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    EXPECT(header != MAP_FAILED);
    EXPECT(header->hdr_buf_size == BUFFER_SIZE);

    int shielded = 0;
    for (int other = 0; other < SCANNED_FDS; other++) {
        if (other == fd || was_open[other] || !is_open(other))
            continue;
        EXPECT(close(other) < 0 && errno == EBADF && is_open(other));
        shielded++;
    }
    EXPECT(shielded > 0);

    /* Without PIE, this puts a PLT entry named close in the program's symbol table. */
    int (*volatile close_by_address)(int) = close;
    expect_child_is_reported();
    EXPECT(close_by_address(fd) == 0 && !is_open(fd));
}
