/*
 * Answers a libpfm 3's getenv of LIBPFM_FORCE_PMU. The real variable stays unset, because libpfm4
 * reads it too. The i386 stub has this file as well.
 */
#include "preload/preload.h"

#include "support/sys.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Allocators call getenv while they start up, when the next definition cannot be looked up. */
EXPORTED char *getenv(const char *name)
{
    const void *caller = __builtin_return_address(0);
    struct dl_phdr_info object;

    if (strcmp(name, FORCE_VARIABLE) != 0 || !scan_find_object(caller, &object) ||
        !scan_for_string(&object, SYSFS_NUMBERS_FILE))
        return stub_variable(environ, name);

    const struct generation generation = scan_for_libpfm(&object);
    if (generation.numbering != NUMBERING_SYSFS)
        return stub_variable(environ, name);
    return (char *)forced_pmu_for(&generation, caller);
}

/* Without this option gcc's AddressSanitizer refuses to start under any preload. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return ASAN_ALLOWS_PRELOAD;
}
