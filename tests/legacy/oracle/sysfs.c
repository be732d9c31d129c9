/* Observes /sys/kernel/perfmon. */
#include "transcript.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void walk(const char *directory) // NOLINT(misc-no-recursion): three levels
{
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, NULL, alphasort);

    if (count < 0)
        say("%s: %s", directory, outcome(count));
    for (int i = 0; i < count; i++) {
        const bool is_hidden = entries[i]->d_name[0] == '.';
        char path[PATH_MAX];
        struct stat status;

        snprintf(path, sizeof(path), "%s/%s", directory, entries[i]->d_name);
        free(entries[i]);
        if (is_hidden)
            continue;
        if (stat(path, &status) != 0)
            say("%s: %s", path, outcome(-1));
        else if (S_ISDIR(status.st_mode))
            walk(path);
        else
            say("%s %o \"%s\"", path + sizeof(SYSFS), status.st_mode & ALLPERMS, text_of(path));
    }
    free(entries);
}

void observe_sysfs(void)
{
    struct stat status = {0};

    walk(SYSFS);
    say_result("stat version", stat(SYSFS "/version", &status));
    say("version: size %ld, owner %u", (long)status.st_size, status.st_uid);
    say_result("open version for writing", closed(open(SYSFS "/version", O_WRONLY)));
    say_result("open debug for writing", closed(open(SYSFS "/debug", O_WRONLY)));
    say_result("access /proc/perfmon", access("/proc/perfmon", F_OK));
    say_result("access /proc/sys/kernel/perfmon", access("/proc/sys/kernel/perfmon", F_OK));

    const int fd = create_buffered(0, 5000);
    say("with a 5000-byte buffer, smpl_buffer_mem_cur = %s", text_of(SYSFS "/smpl_buffer_mem_cur"));
    load(fd, gettid());
    say("loaded, task_sessions_count = %s", text_of(SYSFS "/task_sessions_count"));
    close(fd);
    say("closed, task_sessions_count = %s", text_of(SYSFS "/task_sessions_count"));
    say("closed, smpl_buffer_mem_cur = %s", text_of(SYSFS "/smpl_buffer_mem_cur"));
}
