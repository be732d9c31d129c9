/*
 * Follows the loading of libraries. A libpfm that is loaded with RTLD_DEEPBIND or dlmopen is bound
 * past the stub, so the process is handed to the seccomp frontend: before the plug-in's
 * constructors, or in another namespace at the first dlsym. Each hook on the loader ends in a tail
 * call, since the loader goes by its caller's address for run paths and RTLD_NEXT.
 */
#include "preload/preload.h"

#include "hooks/chain.h"
#include "hooks/object.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#define CHECKED_SLOTS 61

/* Names that a program which loads "libpfm.so" looks up, and that only one version has. */
static const char LIBPFM_3_NAMES[][24] = {"pfm_create_context", "pfm_dispatch_events",
                                          "pfm_find_full_event", "pfm_get_pmu_name"};
static const char LIBPFM_4_NAMES[][28] = {"pfm_get_os_event_encoding",
                                          "pfm_get_perf_event_encoding", "pfm_get_event_encoding",
                                          "pfm_get_pmu_info"};

enum {
    WANTS_LIBPFM_3 = 1,
    WANTS_LIBPFM_4 = 2,
};

static atomic_bool has_loaded_apart;
static void *_Atomic checked_handles[CHECKED_SLOTS];
static void (*_Atomic library_hook)(void);

#define NEXT_DEFINITION(name)                                                                      \
    __extension__({                                                                                \
        static __typeof__(&(name)) _Atomic next;                                                   \
        if (next == NULL)                                                                          \
            next = (__typeof__(&(name)))hooks_next_definition(#name);                              \
        (__typeof__(&(name)))next;                                                                 \
    })

/* Adds the versions that the object asks for, unless it is a libpfm itself. */
static int add_wishes(struct dl_phdr_info *info, size_t size, void *wishes)
{
    struct object object;

    (void)size;
    if (object_read(info, &object) && object_function(&object, "pfm_initialize") != NULL)
        return 0;
    for (size_t i = 0; i < COUNT_OF(LIBPFM_3_NAMES); i++) {
        *(int *)wishes |= scan_for_string(info, LIBPFM_3_NAMES[i]) ? WANTS_LIBPFM_3 : 0;
        *(int *)wishes |= scan_for_string(info, LIBPFM_4_NAMES[i]) ? WANTS_LIBPFM_4 : 0;
    }
    return 0;
}

/* Both versions are libpfm.so. The caller decides, or the whole program if the caller is silent. */
static __attribute__((noinline)) const char *note_load(const char *name, bool is_apart,
                                                       const void *caller)
{
    struct dl_phdr_info object;
    int wishes = 0;

    for (size_t i = 0; is_apart && i < CHECKED_SLOTS; i++)
        checked_handles[i] = NULL;
    if (is_apart)
        has_loaded_apart = true;
    if (name == NULL || strcmp(name, "libpfm.so") != 0)
        return name;
    if (scan_find_object(caller, &object))
        add_wishes(&object, sizeof(object), &wishes);
    if (wishes == 0)
        dl_iterate_phdr(add_wishes, &wishes);
    return wishes == WANTS_LIBPFM_3 ? "libpfm.so.3" : name;
}

EXPORTED void *dlopen(const char *name, int flags)
{
    name = note_load(name, (flags & RTLD_DEEPBIND) != 0, __builtin_return_address(0));
    return NEXT_DEFINITION(dlopen) != NULL ? NEXT_DEFINITION(dlopen)(name, flags) : NULL;
}

EXPORTED void *dlmopen(Lmid_t list, const char *name, int flags)
{
    name = note_load(name, list != LM_ID_BASE || (flags & RTLD_DEEPBIND) != 0,
                     __builtin_return_address(0));
    return NEXT_DEFINITION(dlmopen) != NULL ? NEXT_DEFINITION(dlmopen)(list, name, flags) : NULL;
}

struct plug_in {
    const struct link_map *map;
    const void *libpfm_code;
    const char *model;
    const char *with_constructors; /* the name of such an object in another namespace */
};

static bool find_libpfm(const struct dl_phdr_info *info, struct plug_in *plug_in)
{
    if (!stub_names_function(info, "syscall") || stub_names_function(info, "gnu_get_libc_version"))
        return false;

    const struct generation generation = scan_for_libpfm(info);
    if (generation.numbering == NUMBERING_NO_LIBPFM)
        return false;
    plug_in->libpfm_code = (const void *)info->dlpi_addr;
    plug_in->model = generation.model;
    return true;
}

static long refuse_call(void)
{
    errno = ENOSYS;
    return -1;
}

static void *choose_refusal(const char *name, void *unused)
{
    (void)unused;
    return strcmp(name, "syscall") == 0 ? (void *)refuse_call : NULL;
}

/* Each object's start-up code calls this function, if anybody defines it, before the constructors.
 */
EXPORTED void __gmon_start__(void);
void __gmon_start__(void)
{
    struct dl_phdr_info info;
    struct plug_in plug_in;
    struct object object;

    if (has_loaded_apart) {
        const int saved_errno = errno;

        if (scan_find_object(__builtin_return_address(0), &info) && find_libpfm(&info, &plug_in) &&
            fallback_start(plug_in.libpfm_code, plug_in.model) < 0 && object_read(&info, &object))
            object_redirect_imports(&object, choose_refusal, NULL);
        errno = saved_errno;
    }
    if (library_hook != NULL)
        library_hook();
}

EXPORTED bool pfmc_private_relay_loads(const void *first, void (*hook)(void))
{
    void (*none)(void) = NULL;

    return first == (void *)__gmon_start__ &&
           atomic_compare_exchange_strong(&library_hook, &none, hook);
}

/* The compiler gives every object one constructor. */
static bool has_constructors(const struct link_map *map)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_INIT_ARRAYSZ)
            return entry->d_un.d_val > sizeof(void *);
    return false;
}

/* dl_iterate_phdr lists no other namespace. A library's headers lie at its start. */
static bool describe(const struct link_map *map, struct dl_phdr_info *info)
{
    const ElfW(Ehdr) *header = (const void *)map->l_addr;

    if (!stub_can_read(header) || strncmp((const char *)header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *info = (struct dl_phdr_info){map->l_addr, map->l_name,
                                  (const void *)(map->l_addr + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return map->l_addr + info->dlpi_phdr[i].p_vaddr == (uintptr_t)map->l_ld;
    return false;
}

/* Runs as a callback only for the loader's lock. What a plug-in needs follows it in the list. */
static int search_plug_in(struct dl_phdr_info *first, size_t size, void *argument)
{
    struct plug_in *plug_in = argument;
    struct dl_phdr_info info;

    (void)first;
    (void)size;
    for (const struct link_map *map = plug_in->map; map != NULL && plug_in->libpfm_code == NULL;
         map = map->l_next) {
        if (!describe(map, &info))
            continue;
        /* The objects that can use a libpfm come before it. */
        if (plug_in->with_constructors == NULL && has_constructors(map) &&
            !scan_find_object(map->l_ld, &(struct dl_phdr_info){0}) &&
            !stub_names_function(&info, "gnu_get_libc_version"))
            plug_in->with_constructors = map->l_name;
        find_libpfm(&info, plug_in);
    }
    return 1;
}

/* Returns false if the handle leads to a libpfm that cannot be served. */
static __attribute__((noinline)) bool check_handle(void *handle)
{
    void *_Atomic *slot = &checked_handles[(uintptr_t)handle % CHECKED_SLOTS];
    struct plug_in plug_in = {.map = handle};
    const int saved_errno = errno;

    if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || *slot == handle)
        return true;
    dl_iterate_phdr(search_plug_in, &plug_in);
    if (plug_in.libpfm_code != NULL && plug_in.with_constructors != NULL)
        stub_explain("the constructors of %s have run before its libpfm could be served, since "
                     "dlmopen hides them: if they use perfmon, load it with dlopen",
                     plug_in.with_constructors);

    const bool is_served =
        plug_in.libpfm_code == NULL || fallback_start(plug_in.libpfm_code, plug_in.model) == 0;
    *slot = is_served ? handle : NULL;
    errno = saved_errno;
    return is_served;
}

EXPORTED void *dlsym(void *handle, const char *name)
{
    /* The plug-in must not run, and a name that no library has gives dlerror its text. */
    if (has_loaded_apart && !check_handle(handle))
        name = "(its libpfm 3 cannot be served)";
    return NEXT_DEFINITION(dlsym) != NULL ? NEXT_DEFINITION(dlsym)(handle, name) : NULL;
}
