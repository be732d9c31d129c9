#include "leaks.h"

#include "waiting.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned count_entries(const char *path, bool show)
{
    DIR *directory = opendir(path);
    unsigned count = 0;

    if (directory == NULL)
        fail_at(__FILE__, __LINE__, "cannot list %s: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        char target[128] = "";

        count += entry->d_name[0] != '.';
        if (show && readlinkat(dirfd(directory), entry->d_name, target, sizeof(target) - 1) > 0)
            printf("descriptor %s: %s\n", entry->d_name, target);
    }
    closedir(directory);
    return count;
}

static void count_mappings(struct resources *resources)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];

    assert_non_null(maps);
    while (fgets(line, sizeof(line), maps) != NULL) {
        char *rest = NULL;
        const uint64_t start = strtoull(line, &rest, 16);

        if (*rest == '-')
            resources->mapped_bytes += strtoull(rest + 1, NULL, 16) - start;
        resources->buffers += strstr(line, "[perf_event]") || strstr(line, "/memfd:");
    }
    fclose(maps);
}

struct resources resources_now(void)
{
    struct resources resources = {
        .descriptors = count_entries("/proc/self/fd", false),
        .threads = count_entries("/proc/self/task", false),
    };

    count_mappings(&resources);
    return resources;
}

void assert_resources_return_to(const struct resources *before)
{
    const uint64_t deadline = deadline_in(PATIENCE_SECONDS);
    struct resources now = resources_now();

    while (now.descriptors > before->descriptors || now.threads > before->threads ||
           now.buffers > before->buffers) {
        if (now_ns() > deadline) {
            count_entries("/proc/self/fd", true);
            fail_at(__FILE__, __LINE__, "left behind: %d descriptors, %d threads, %d buffers",
                    (int)(now.descriptors - before->descriptors),
                    (int)(now.threads - before->threads), (int)(now.buffers - before->buffers));
        }
        sleep_ms(15);
        now = resources_now();
    }
}
