#include "seccomp/process.h"

#include "support/log.h"
#include "support/own_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process_path process_path(pid_t tid, const char *entry)
{
    struct process_path path;
    struct text text = TEXT_IN(path.text);

    text_add(&text, "/proc/%d/%s", tid, entry);
    return path;
}

static char *read_all(int fd, size_t *size)
{
    char *content = NULL;

    *size = 0;
    for (size_t room = 4096;; room *= 2) {
        char *larger = realloc(content, *size + room + 1);
        const ssize_t length = larger != NULL ? read(fd, larger + *size, room) : -1;

        if (length < 0) {
            free(larger != NULL ? larger : content);
            return NULL;
        }
        content = larger;
        *size += (size_t)length;
        content[*size] = '\0';
        if (length == 0)
            return content;
    }
}

char *process_read(pid_t tid, const char *entry, size_t *size)
{
    const int fd = open(process_path(tid, entry).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    char *content = read_all(fd, size);
    close(fd);
    return content;
}

int64_t process_status(pid_t tid, const char *key)
{
    char label[32] = "\n";
    struct text text = text_in(label + 1, sizeof(label) - 1);
    size_t size = 0;
    char *status = process_read(tid, "status", &size);
    int64_t value = -1;

    text_add(&text, "%s:", key);
    const char *at = status != NULL ? strstr(status, label) : NULL;
    if (at != NULL)
        value = strtoll(at + strlen(label), NULL, 10);
    free(status);
    return value;
}

int process_refuse(pid_t tid, int error)
{
    if (error == ENOENT || error == ESRCH)
        return set_error(ESRCH, "thread %d has gone", tid);
    if (error == EACCES || error == EPERM)
        return log_error(
            EPERM,
            "pfmrun may not look into process %d, which is not dumpable: make its file "
            "readable, and drop any PR_SET_DUMPABLE",
            tid);
    return own_fd_refuse(error, "pfmrun's look into a program");
}
