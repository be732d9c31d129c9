/*
 * Catches a libpfm 3.2 or 3.4 at its first step, and hands the process to the seccomp frontend.
 * Such a libpfm begins with uname, with /proc/cpuinfo, or with a call whose number is now
 * another's.
 */
#include "preload/preload.h"

#include "hooks/chain.h"
#include "hooks/paths.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#define PAGE_SIZE    4096
#define KNOWN_SLOTS  61
#define NEARBY_BYTES 1024

/* Return addresses that need no second look: they are not in a libpfm, or that is being served. */
static const void *_Atomic known_callers[KNOWN_SLOTS];

static const void *_Atomic *slot_of(const void *caller)
{
    return &known_callers[(uintptr_t)caller % KNOWN_SLOTS];
}

struct old_libpfm {
    const void *code;
    const char *model;
};

/* The names of its functions spare most objects the search of their constants. */
static int find_old_libpfm(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    if (!stub_names_function(object, "syscall") ||
        stub_names_function(object, "gnu_get_libc_version") ||
        !(stub_names_function(object, "getline") || stub_names_function(object, "__getdelim")))
        return 0;

    const struct generation generation = scan_for_libpfm(object);
    *(struct old_libpfm *)found = (struct old_libpfm){object->dlpi_phdr, generation.model};
    return generation.numbering >= NUMBERING_UNAME;
}

/* Without the hooks, the libpfm would go on to make other system calls in place of its own. */
static bool serve_or_exit(const struct old_libpfm *libpfm)
{
    if (fallback_start(libpfm->code, libpfm->model) < 0)
        _exit(STATUS_CANNOT_SERVE);
    return true;
}

bool old_numbers_serve_any(void)
{
    struct old_libpfm libpfm;

    return dl_iterate_phdr(find_old_libpfm, &libpfm) != 0 && serve_or_exit(&libpfm);
}

/* Returns true if this call has had the process served, for a libpfm in the caller's object. */
static bool serve_object_of(const void *caller)
{
    struct dl_phdr_info object;
    struct old_libpfm libpfm;
    const bool is_old = *slot_of(caller) != caller && scan_find_object(caller, &object) &&
                        find_old_libpfm(&object, sizeof(object), &libpfm) != 0 &&
                        serve_or_exit(&libpfm);

    *slot_of(caller) = caller;
    return is_old;
}

/* This takes no lock, because syscall() is called from signal handlers. */
static struct generation generation_near(const char *caller)
{
    const char *page = caller - (uintptr_t)caller % PAGE_SIZE;
    const char *from = stub_can_read(caller - NEARBY_BYTES) ? caller - NEARBY_BYTES : page;
    const char *to =
        stub_can_read(caller + NEARBY_BYTES) ? caller + NEARBY_BYTES : page + PAGE_SIZE;
    struct evidence evidence = {0};

    if (stub_can_read(caller))
        generation_scan_code(&evidence, from, (size_t)(to - from));
    return generation_of(&evidence, scan_chosen_abi());
}

int old_numbers_check(const void *caller)
{
    if (*slot_of(caller) == caller)
        return 0;

    /* With no wrappers nearby, a first number comes from the user, and is for the executable. */
    const struct generation near = generation_near(caller);
    struct dl_phdr_info object;
    const bool is_old =
        near.first_number != 0 && scan_find_object(caller, &object) &&
        (near.numbering == NUMBERING_COMPILED || (uintptr_t)object.dlpi_phdr == getauxval(AT_PHDR));
    const int result = is_old ? fallback_start(caller, scan_for_libpfm(&object).model) : 0;
    if (result == 0)
        *slot_of(caller) = caller;
    return result;
}

EXPORTED int uname(struct utsname *name)
{
    static __typeof__(&uname) _Atomic next;
    const int saved_errno = errno;

    if (next == NULL)
        next = (__typeof__(&uname))hooks_next_definition("uname");
    serve_object_of(__builtin_return_address(0));
    errno = saved_errno;
    return next(name);
}

int hooks_replacement_file(const char *path, const void *caller)
{
    if (strcmp(path, "/proc/cpuinfo") != 0 || !serve_object_of(caller))
        return -1;
    return SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC); /* through the injected hooks */
}
