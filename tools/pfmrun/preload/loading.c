/*
 * Hooks the loading of libraries, and gives a program the version of libpfm.so that it is written
 * for. Each hook ends in a tail call, since the loader goes by its caller's address for run paths.
 */
#include "preload/preload.h"

#include "hooks/chain.h"
#include "hooks/object.h"

#include <dlfcn.h>
#include <string.h>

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
static __attribute__((noinline)) const char *note_load(Lmid_t list, const char *name, int flags,
                                                       const void *caller)
{
    struct dl_phdr_info object;
    int wishes = 0;

    if (list != LM_ID_BASE || (flags & RTLD_DEEPBIND) != 0)
        plug_ins_expect(list != LM_ID_BASE);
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
    name = note_load(LM_ID_BASE, name, flags, __builtin_return_address(0));
    return NEXT_DEFINITION(dlopen) != NULL ? NEXT_DEFINITION(dlopen)(name, flags) : NULL;
}

EXPORTED void *dlmopen(Lmid_t list, const char *name, int flags)
{
    name = note_load(list, name, flags, __builtin_return_address(0));
    return NEXT_DEFINITION(dlmopen) != NULL ? NEXT_DEFINITION(dlmopen)(list, name, flags) : NULL;
}
