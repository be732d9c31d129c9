/* Runs at build time, and writes each model's /sys/kernel/perfmon as DIRECTORY/MODEL. */
#include "sysfs/sysfs.h"

#include <err.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int create_node(const struct sysfs_node *node, void *unused)
{
    (void)unused;
    if (node->content == NULL)
        return mkdir(node->path, 0755);

    FILE *file = fopen(node->path, "w");
    return file == NULL || fputs(node->content, file) < 0 || fclose(file) != 0 ||
           chmod(node->path, 0444) != 0;
}

int main(int argc, char **argv)
{
    if (argc != 2 || mkdir(argv[1], 0755) != 0 || chdir(argv[1]) != 0)
        errx(1, "usage: write-skeleton NEW-DIRECTORY");
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        const struct sysfs_facts facts = {.model = MODELS[i]};

        if (mkdir(MODELS[i]->name, 0755) != 0 || chdir(MODELS[i]->name) != 0 ||
            sysfs_tree_walk(&facts, create_node, NULL) != 0 || chdir("..") != 0)
            err(1, "%s/%s", argv[1], MODELS[i]->name);
    }
    return 0;
}
