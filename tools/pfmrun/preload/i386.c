/*
 * The stub of i386 programs looks for a libpfm in each object that starts, and hands the process to
 * the seccomp frontend for it. The supervisor's hooks do the rest.
 */
#include "injected/injected.h"
#include "preload/preload.h"

#include "support/sys.h"

#include <stdlib.h>
#include <string.h>

/* A libpfm that has a model makes system calls, so it gets one only under the filter. */
const char *forced_pmu_for(const struct generation *generation, const void *caller)
{
    (void)generation;
    (void)caller;
    return syscall(PROBE_CALL, -1, NULL) >= 0 ? getenv(PRIVATE_FORCE_VARIABLE) : NULL;
}

/* This spares most objects the search of their constants. */
static bool names_syscall(const struct dl_phdr_info *object)
{
    const Elf32_Dyn *entry = NULL;
    uintptr_t strings = 0;
    size_t size = 0;

    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    for (; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
        size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
    }
    /* The loader has made the address absolute, unless the dynamic section is read-only. */
    strings += strings < object->dlpi_addr ? object->dlpi_addr : 0;
    return strings != 0 &&
           memmem((const void *)strings, size, "syscall", sizeof("syscall")) != NULL;
}

/* Each object's start-up code calls this function, if anybody defines it, before the constructors.
 */
EXPORTED void __gmon_start__(void);
void __gmon_start__(void)
{
    const void *caller = __builtin_return_address(0);
    const int saved_errno = errno;
    struct dl_phdr_info object;

    if (!scan_find_object(caller, &object) || !names_syscall(&object))
        return;

    const struct generation generation = scan_for_libpfm(&object);
    if (generation.numbering != NUMBERING_NO_LIBPFM && fallback_start(caller, generation.model) < 0)
        _exit(STATUS_CANNOT_SERVE);
    errno = saved_errno;
}
