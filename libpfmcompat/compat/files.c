/* Opens a process's files in /proc, past the library's own hooks on paths. */
#include "compat/compat.h"

#include "support/sys.h"
#include "support/text.h"

#include <fcntl.h>

int compat_open_of(pid_t tid, const char *name, int access)
{
    char storage[48];
    struct text path = TEXT_IN(storage);

    text_add(&path, "/proc/%d/%s", tid, name);
    return SYS_INT(openat, AT_FDCWD, storage, access | O_CLOEXEC);
}

FILE *compat_stream(int fd)
{
    FILE *stream = fd >= 0 ? fdopen(fd, "r") : NULL;

    if (stream == NULL && fd >= 0)
        SYS(close, fd);
    return stream;
}
