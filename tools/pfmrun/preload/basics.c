/* What the stub's hooks share: looks at memory and at an object's symbols. */
#include "preload/preload.h"

#include "hooks/object.h"
#include "support/sys.h"

#include <string.h>

bool stub_names_function(const struct dl_phdr_info *info, const char *name)
{
    struct object object;

    if (!object_read(info, &object))
        return false;
    for (const Elf64_Dyn *entry = object.dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRSZ)
            return memmem(object.strings, entry->d_un.d_val, name, strlen(name) + 1) != NULL;
    return false;
}

/* The kernel reads the new mask before it rejects the unknown way of changing it. */
bool stub_can_read(const void *address)
{
    const uintptr_t word = (uintptr_t)address & -sizeof(uint64_t);

    return word != 0 &&
           sys_inline(SYS_rt_sigprocmask, -1, (long)word, 0, sizeof(uint64_t)) == -EINVAL;
}
