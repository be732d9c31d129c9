/* Searches PATH for a file that the caller may execute. */
#include "path_search.h"

#include "support/sys.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_PATH "/bin:/usr/bin" /* glibc's */

int path_check_runnable(const char *path)
{
    struct stat status;
    const int result = SYS_INT(newfstatat, AT_FDCWD, path, &status, 0L); /* stat needs glibc 2.33 */

    if (result < 0)
        return -result;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

int path_search(const char *name, char found[PATH_MAX])
{
    const char *directory = getenv("PATH") != NULL ? getenv("PATH") : DEFAULT_PATH;
    int error = ENOENT;

    for (;;) {
        const int length = (int)strcspn(directory, ":");
        const int size =
            snprintf(found, PATH_MAX, "%.*s%s%s", length, directory, length > 0 ? "/" : "./", name);
        const int result = size < PATH_MAX ? path_check_runnable(found) : ENAMETOOLONG;

        if (result == 0 || result == ENOMEM) /* going on could find the wrong program */
            return result;
        if (result == EACCES && access(found, F_OK) == 0)
            error = EACCES;
        if (directory[length] == '\0')
            return error;
        directory += length + 1;
    }
}
