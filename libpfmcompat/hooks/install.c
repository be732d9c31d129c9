/*
 * Rebinds callers that the dynamic linker has bound wrongly: to libc instead of a hook (see
 * chain.c), or to the wrong library's version of a function that libpfm 3 and libpfm4 both define.
 */
#include "calls/library.h"
#include "hooks/chain.h"
#include "hooks/object.h"
#include "hooks/rdpmc.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define LIBPFM4        "libpfm.so.4"
#define CONFLICT_COUNT 4

/* libpfm4 has functions with these names and other meanings. */
static const char *const CONFLICTS[CONFLICT_COUNT] = {"pfm_find_event", "pfm_get_version",
                                                      "pfm_initialize", "pfm_strerror"};

static void *hooks[HOOK_COUNT];

/* dlpi_adds, the loader's count of objects ever loaded, when all of them were last patched. */
static _Atomic uint64_t patched_loads;
static _Atomic uint64_t patched_reach;
/* How many objects were loaded when the constructor ran. */
static size_t early_objects = SIZE_MAX;

/* An object's reference to a hook that is not behind gets what the global scope would give. */
static void *choose_hook(const char *name, void *is_late)
{
    if (strcmp(name, "__gmon_start__") == 0) /* the object calls this once, and has done so */
        return NULL;
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (hook_links[i].name[0] == name[0] && strcmp(hook_links[i].name, name) == 0)
            return hook_links[i].behind ? hooks[i] : *(bool *)is_late ? hook_links[i].first : NULL;
    return NULL;
}

struct patching {
    uint64_t loads;
    uint64_t unloads;
    size_t objects;
    void *libpfm3[CONFLICT_COUNT];
    void *libpfm4[CONFLICT_COUNT]; /* all NULL unless libpfm4 is loaded */
};

static int find_conflicts(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct patching *patching = argument;
    const bool is_own = object_contains(info, hooks);
    struct object object;

    (void)size;
    if (object_read(info, &object) && (is_own || object_lists(&object, DT_SONAME, LIBPFM4)))
        for (size_t i = 0; i < CONFLICT_COUNT; i++)
            (is_own ? patching->libpfm3 : patching->libpfm4)[i] =
                object_function(&object, CONFLICTS[i]);
    return 0;
}

static void *choose_conflicting(const char *name, void *functions)
{
    for (size_t i = 0; i < CONFLICT_COUNT; i++)
        if (strcmp(name, CONFLICTS[i]) == 0)
            return ((void **)functions)[i];
    return NULL;
}

/* Gives an object the conflicting functions of the library that the object was linked with. */
static void separate_conflicts(struct patching *patching, const struct object *object)
{
    const bool needs_libpfm3 = object_lists(object, DT_NEEDED, "libpfm.so.3") ||
                               object_lists(object, DT_NEEDED, "libpfmcompat.so.1");

    if (needs_libpfm3 != object_lists(object, DT_NEEDED, LIBPFM4))
        object_redirect_imports(object, choose_conflicting,
                                needs_libpfm3 ? patching->libpfm3 : patching->libpfm4);
}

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

    /* An object that was opened with RTLD_DEEPBIND finds libc first, wherever the hooks stand. */
    bool is_late = patching->objects >= early_objects;
    const bool is_new = object_is_new(info, patching->objects++, patched_reach);

    patching->unloads = info->dlpi_subs;
    if (!object_read(info, &object))
        return 0;
    if (is_new)
        object_redirect_imports(&object, choose_hook, &is_late);
    if (patching->libpfm4[0] != NULL)
        separate_conflicts(patching, &object);
    return 0;
}

/*
 * Another thread's dlopen lists an object before relocating it, and a patch in between would
 * corrupt the object. dladdr takes the lock that dlopen holds throughout.
 */
static void wait_for_dlopen(void)
{
    Dl_info ignored;

    dladdr(hook_links, &ignored);
}

/* Costs little unless an object has been loaded since the last time. */
static void patch_all(void)
{
    const int saved_errno = errno;

    for (;;) {
        struct patching patching = {0};
        dl_iterate_phdr(count_loads, &patching.loads);
        if (patching.loads == patched_loads)
            break;
        wait_for_dlopen();
        dl_iterate_phdr(find_conflicts, &patching);
        if (dl_iterate_phdr(patch_object, &patching) != 0)
            continue;
        if (early_objects == SIZE_MAX)
            early_objects = patching.objects;
        patched_reach = patching.objects + patching.unloads;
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
 * Patched callers and the service thread outlive a dlclose of whatever library the archive was
 * linked into. dlopen is looked up because naming it makes every -static link warn.
 */
static void pin_own_object(void)
{
    __typeof__(&dlopen) open_library = (__typeof__(&dlopen))hooks_next_definition("dlopen");
    const char *name = "";

    if (open_library != NULL && dl_iterate_phdr(find_own_name, &name) != 0 && name[0] != '\0')
        open_library(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static int review_objects(void)
{
    static _Atomic uint64_t reviewed_loads = UINT64_MAX;
    uint64_t loads = 0;

    dl_iterate_phdr(count_loads, &loads);
    if (loads == reviewed_loads)
        return 0;
    patch_all();

    const int result = hooks_catch_rdpmc();
    if (result == 0)
        reviewed_loads = loads;
    return result;
}

/* PAPI reads the version file before its first perfmon call. */
__attribute__((constructor(PATCH_PRIORITY))) static void install_at_start(void)
{
    const int saved_errno = errno;

    pin_own_object();
    hooks_list_descriptors(hooks);
    hooks_list_waits(hooks);
    hooks_list_process(hooks);
    hooks_list_tracer(hooks);
    hooks_list_paths(hooks);
    hooks_list_code(hooks);
    library_call_after_creation(review_objects);
    hooks_call_after_load(review_objects);
    patch_all();
    errno = saved_errno;
}
