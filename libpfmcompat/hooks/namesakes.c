#include "hooks/namesakes.h"

#include <string.h>

#define LIBPFM4 "libpfm.so.4"

static const char *const NAMES[CONFLICT_COUNT] = {
    "pfm_find_event",
    "pfm_get_version",
    "pfm_initialize",
    "pfm_strerror",
};

static int find_in_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct symbol_conflicts *conflicts = argument;
    struct object object;

    (void)size;
    if (!object_read(info, &object))
        return 0;

    const bool is_ours = object_contains(info, NAMES);
    if (is_ours || object_lists(&object, DT_SONAME, LIBPFM4))
        for (size_t i = 0; i < CONFLICT_COUNT; i++)
            (is_ours ? conflicts->ours : conflicts->libpfm4)[i] =
                object_function(&object, NAMES[i]);
    return 0;
}

void conflicts_find(struct symbol_conflicts *conflicts)
{
    dl_iterate_phdr(find_in_object, conflicts);
}

static void *choose(const char *name, void *functions)
{
    for (size_t i = 0; i < CONFLICT_COUNT; i++)
        if (strcmp(name, NAMES[i]) == 0)
            return ((void **)functions)[i];
    return NULL;
}

void conflicts_separate(struct symbol_conflicts *conflicts, const struct object *object)
{
    if (conflicts->libpfm4[0] == NULL)
        return;

    const bool needs_libpfm4 = object_lists(object, DT_NEEDED, LIBPFM4);
    const bool needs_us = object_lists(object, DT_NEEDED, "libpfm.so.3") ||
                          object_lists(object, DT_NEEDED, "libpfmcompat.so.1");
    if (needs_us != needs_libpfm4)
        object_redirect_imports(object, choose, needs_us ? conflicts->ours : conflicts->libpfm4);
}
