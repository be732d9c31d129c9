/* Finds the program as a shell would, and executes it. */
#include "path_search.h"
#include "pfmrun.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void program_find(struct program *program, char **command, bool search_any)
{
    const char *name = command[0];
    const bool is_path = strchr(name, '/') != NULL;
    const int error = is_path ? path_check_runnable(name) : path_search(name, program->path);

    if (error == ENOENT && !is_path)
        fail(FAILURE_NOT_FOUND, "%s: not found in PATH%s", name,
             path_check_runnable(name) == 0 ? "; put ./ before a program of this directory" : "");
    if (error != 0)
        fail(error == ENOENT || error == ENOTDIR ? FAILURE_NOT_FOUND : FAILURE_CANNOT_RUN, "%s: %s",
             name, strerror(error));
    if (is_path)
        snprintf(program->path, sizeof(program->path), "%s", name);

    const int result = executable_inspect(program->path, search_any, &program->executable);
    if (result < 0)
        fail_with(-result, "the program's file cannot be read");
    program->command = command;
}

static bool is_text(const char *path)
{
    char start[80];
    const ssize_t length = read(open(path, O_RDONLY | O_CLOEXEC), start, sizeof(start));

    return length >= 0 && memchr(start, '\0', (size_t)length) == NULL;
}

/* A setuid program ignores the stub. The starter has the stub, which refuses an old libpfm. */
static void start_if_setuid(const struct program *program)
{
    struct stat status;
    size_t count = 0;

    if (program->executable.kind != PROGRAM_PRELOADABLE || stat(program->path, &status) < 0 ||
        (status.st_mode & (S_ISUID | S_ISGID)) == 0)
        return;
    while (program->command[count] != NULL)
        count++;

    const char *words[count + 3];
    words[0] = STARTER_NAME;
    words[1] = program->path;
    memcpy((void *)(words + 2), (const void *)program->command, (count + 1) * sizeof(*words));
    execv("/proc/self/exe", (char *const *)words);
}

void program_exec(const struct program *program)
{
    start_if_setuid(program);
    execv(program->path, program->command);

    const int error = errno;
    if (error == ENOEXEC) {
        if (is_text(program->path)) /* execvp gives a file with no #! line to the shell */
            execvp(program->path, program->command);
        fail(FAILURE_CANNOT_RUN, "%s: it is damaged, or built for another kind of machine",
             program->path);
    }
    if (error == ENOENT)
        fail(FAILURE_CANNOT_RUN, "%s: its %s is missing", program->path,
             program->executable.kind == PROGRAM_DYNAMIC_I386
                 ? "loader, which comes with the i386 C library,"
                 : "interpreter (the #! line's program, or the dynamic loader)");
    fail(FAILURE_CANNOT_RUN, "%s: %s", program->path, strerror(error));
}
