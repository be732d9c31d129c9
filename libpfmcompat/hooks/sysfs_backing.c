/* Tells the path hooks and pfmrun's stub what is emulated: sysfs backing files, and the model. */
#include "hooks/paths.h"

#include "calls/library.h"
#include "engine/engine.h"
#include "support/settings.h"
#include "support/sys.h"
#include "support/text.h"
#include "sysfs/sysfs.h"

#include <fcntl.h>

static int current_facts(struct sysfs_facts *facts)
{
    const struct engine_usage usage = engine_usage();
    const int result = sysfs_use_current_model(facts);

    facts->abi = settings()->abi;
    facts->thread_contexts = usage.thread_contexts;
    facts->cpu_contexts = usage.cpu_contexts;
    facts->buffer_bytes = usage.buffer_bytes;
    return result;
}

/* The program's open must return the lowest free number, which the backing file has just taken. */
static int make_way(int fd)
{
    const int moved = SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, fd + 1L);
    if (moved < 0)
        return fd;

    SYS(close, fd);
    return moved;
}

int hooks_open_backing(const char *relative, struct sysfs_backing *out)
{
    struct sysfs_facts facts;

    const int result = current_facts(&facts);
    if (result < 0)
        return result;

    const int fd = sysfs_tree_open(&facts, relative, out->for_writing);
    if (fd < 0)
        return fd;

    struct text path = TEXT_IN(out->path);
    out->fd = make_way(fd);
    text_add(&path, "/proc/thread-self/fd/%d", out->fd);
    return 0;
}

EXPORTED int pfmc_private_open_backing(const char *relative, struct sysfs_backing *out)
{
    return hooks_open_backing(relative, out);
}

EXPORTED int pfmc_private_emulation_info(struct emulation_info *info)
{
    struct sysfs_facts facts;
    const int result = sysfs_use_current_model(&facts);

    if (result == 0)
        *info = (struct emulation_info){facts.model->force, settings()->abi};
    return result;
}
