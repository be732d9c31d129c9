/*
 * A libpfm that is loaded with RTLD_DEEPBIND or dlmopen is bound past the stub, so the process is
 * handed to the seccomp frontend before the plug-in's constructors run. Where the loader does not
 * tell of another namespace in time, that happens at the first dlsym.
 */
#include "preload/preload.h"

#include "hooks/chain.h"
#include "hooks/object.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#define CHECKED_SLOTS 61

static atomic_bool has_loaded_apart;
static atomic_bool expects_namespace;
static atomic_bool watches_namespaces;
static void *_Atomic checked_handles[CHECKED_SLOTS];
static void (*_Atomic library_hook)(void);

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

/* This is glibc's r_debug_extended, which has the link from version 2, that of glibc 2.35. */
struct loader_list {
    struct r_debug debug;
    const struct loader_list *next;
};

/* _r_debug itself may be the program's copy, which lacks the link. */
static const struct loader_list *first_namespace(void)
{
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG)
            return (const struct loader_list *)entry->d_un.d_ptr;
    return NULL;
}

/* The loader calls this before and after it maps a plug-in and what that needs. */
static void on_loader_event(void)
{
    const struct loader_list *first = first_namespace();
    const int saved_errno = errno;

    if (!expects_namespace || first->debug.r_version < 2)
        return;
    for (const struct loader_list *each = first; each != NULL; each = each->next)
        if (each->debug.r_state != RT_CONSISTENT)
            return;
    expects_namespace = false;
    watches_namespaces = true;
    for (const struct loader_list *each = first->next; each != NULL; each = each->next) {
        struct plug_in plug_in = {.map = each->debug.r_map};

        search_plug_in(NULL, 0, &plug_in);
        if (plug_in.libpfm_code != NULL && fallback_start(plug_in.libpfm_code, plug_in.model) < 0 &&
            plug_in.with_constructors != NULL)
            _exit(STATUS_CANNOT_SERVE);
    }
    errno = saved_errno;
}

/*
 * The loader calls an empty function for the sake of debuggers. A jump fits over its return and the
 * padding behind that, unless a debugger has a breakpoint there.
 */
static void watch_loader(void)
{
#ifdef __x86_64__
    const char *code = first_namespace() != NULL ? (const char *)_r_debug.r_brk : "";

    code += strncmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */

    const struct __attribute__((packed)) {
        uint8_t opcode;
        int64_t distance;
    } jump = {0xe9, (const char *)on_loader_event - (code + 5)};
    if ((strncmp(code, "\xc3\x66\x66\x2e\x0f", 5) != 0 &&
         strncmp(code, "\xc3\x66\x2e\x0f\x1f", 5) != 0) ||
        jump.distance != (int32_t)jump.distance)
        return;

    const int saved_errno = errno;
    const int memory = SYS_INT(openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);
    if (memory >= 0) {
        SYS(pwrite64, memory, &jump, 5L, code);
        SYS(close, memory);
    }
    errno = saved_errno;
#else
    (void)on_loader_event;
#endif
}

void plug_ins_expect(bool in_other_namespace)
{
    for (size_t i = 0; i < CHECKED_SLOTS; i++)
        checked_handles[i] = NULL;
    has_loaded_apart = true;
    if (in_other_namespace) {
        expects_namespace = true;
        watch_loader();
    }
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
    if (plug_in.libpfm_code != NULL && plug_in.with_constructors != NULL && !watches_namespaces)
        stub_explain(
            "the constructors of %s have run before its libpfm could be served, since "
            "this glibc hides them after dlmopen: if they use perfmon, load it with dlopen",
            plug_in.with_constructors);

    const bool is_served =
        plug_in.libpfm_code == NULL || fallback_start(plug_in.libpfm_code, plug_in.model) == 0;
    *slot = is_served ? handle : NULL;
    errno = saved_errno;
    return is_served;
}

/* This ends in a tail call, since RTLD_NEXT goes by the caller's address. */
EXPORTED void *dlsym(void *handle, const char *name)
{
    /* The plug-in must not run, and a name that no library has gives dlerror its text. */
    if (has_loaded_apart && !check_handle(handle))
        name = "(its libpfm 3 cannot be served)";
    return NEXT_DEFINITION(dlsym) != NULL ? NEXT_DEFINITION(dlsym)(handle, name) : NULL;
}
