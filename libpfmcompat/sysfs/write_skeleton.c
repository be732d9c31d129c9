/* Run at build time: writes each model's /sys/kernel/perfmon as DIRECTORY/MODEL. */
#include "pmu/model.h"
#include "sysfs/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int make_directory(int parent, const char *name)
{
    const int fd = mkdirat(parent, name, 0755) < 0 ? -1 : openat(parent, name, O_DIRECTORY);

    return fd < 0 ? -errno : fd;
}

static int write_model(int skeleton, const struct model *model)
{
    const struct sysfs_facts facts = {.model = model, .interface = 2};
    const int directory = make_directory(skeleton, model->name);
    if (directory < 0)
        return directory;

    const int result = sysfs_tree_create(&facts, directory);
    close(directory);
    return result;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: write-skeleton DIRECTORY\n");
        return 2;
    }
    nftw(argv[1], remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    const int skeleton = make_directory(AT_FDCWD, argv[1]);
    int result = skeleton;
    for (size_t i = 0; i < MODEL_COUNT && result >= 0; i++)
        result = write_model(skeleton, &MODELS[i]);
    if (result < 0)
        fprintf(stderr, "write-skeleton: %s: %s\n", argv[1], strerror(-result));
    return result < 0;
}
