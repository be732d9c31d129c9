/* What the stub's hooks share: its messages, and looks at memory and at an object's symbols. */
#include "preload/preload.h"

#include "hooks/object.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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

void stub_explain(const char *format, ...)
{
    const char *level = getenv("PFMCOMPAT_LOG");
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (level == NULL || strcmp(level, "quiet") != 0)
        dprintf(STDERR_FILENO, "pfmcompat: %s\n", text);
}
