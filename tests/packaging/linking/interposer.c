/* Somebody else's hooks, which must keep working. Each prints its name at its first call. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PASS_ON(name, ...)                                                                         \
    static int calls;                                                                              \
    if (calls++ == 0)                                                                              \
        puts(#name);                                                                               \
    return ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    PASS_ON(mmap, address, length, protection, flags, fd, offset);
}

int close(int fd)
{
    PASS_ON(close, fd);
}

pid_t waitpid(pid_t pid, int *status, int options)
{
    PASS_ON(waitpid, pid, status, options);
}

FILE *fopen(const char *path, const char *mode)
{
    PASS_ON(fopen, path, mode);
}
