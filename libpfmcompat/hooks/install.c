/* Reaches the callers that the dynamic linker has bound to libc: see chain.c. */
#include "hooks/hooks.h"

#include "hooks/chain.h"
#include "hooks/namesakes.h"
#include "hooks/object.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

/* dlpi_adds, the loader's count of objects ever loaded, when all of them were last patched. */
static _Atomic uint64_t patched_loads;

static void *choose_hook(const char *name, void *argument)
{
    (void)argument;
    for (const struct hook_link *link = hook_links; link < hook_links + HOOK_COUNT; link++)
        if (link->behind && link->name[0] == name[0] && strcmp(link->name, name) == 0)
            return link->ours;
    return NULL;
}

static bool any_hook_is_behind(void)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (hook_links[i].behind)
            return true;
    return false;
}

struct patching {
    uint64_t loads;
    struct symbol_conflicts conflicts;
};

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = info->dlpi_adds;
    return 1;
}

/* Gives up if something was loaded after the loads were counted. */
static int patch_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct patching *patching = argument;
    struct object object;

    (void)size;
    if (info->dlpi_adds != patching->loads)
        return 1;
    if (!object_read(info, &object))
        return 0;
    if (any_hook_is_behind())
        object_redirect_imports(&object, choose_hook, NULL);
    conflicts_separate(&patching->conflicts, &object);
    return 0;
}

/*
 * Another thread's dlopen lists an object before it relocates it, and a patch in between would
 * corrupt it. dladdr takes the lock that dlopen holds throughout.
 */
static void wait_for_dlopen(void)
{
    Dl_info ignored;

    dladdr(hook_links, &ignored);
}

void hooks_install(void)
{
    const int saved_errno = errno;

    for (;;) {
        struct patching patching = {0};
        dl_iterate_phdr(count_loads, &patching.loads);
        if (patching.loads == patched_loads)
            break;
        wait_for_dlopen();
        conflicts_find(&patching.conflicts);
        if (dl_iterate_phdr(patch_object, &patching) == 0)
            patched_loads = patching.loads;
    }
    errno = saved_errno;
}

static int find_own_name(struct dl_phdr_info *info, size_t size, void *name)
{
    (void)size;
    *(const char **)name = info->dlpi_name;
    return object_contains(info, hook_links);
}

/*
 * Patched callers and the service thread outlive a dlclose of whatever library our archive was
 * linked into. dlopen is looked up because naming it makes every -static link warn.
 */
static void pin_own_object(void)
{
    __typeof__(&dlopen) open_library = (__typeof__(&dlopen))hooks_next_definition("dlopen");
    const char *name = "";

    if (open_library != NULL && dl_iterate_phdr(find_own_name, &name) != 0 && name[0] != '\0')
        open_library(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* PAPI reads the version file before it makes any call of ours. */
__attribute__((constructor(PATCH_PRIORITY))) static void install_at_start(void)
{
    const int saved_errno = errno;

    pin_own_object();
    hooks_install();
    errno = saved_errno;
}
