/* Finds the program as a shell would, and executes it. */
#include "path_search.h"
#include "pfmrun.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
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
    if (program->executable.kind == PROGRAM_PRELOADABLE && program->executable.ignores_preload &&
        program->executable.has_libpfm)
        fail(FAILURE_CANNOT_RUN, NOT_STARTED, program->path, REASON_IGNORES_PRELOAD);
    program->command = command;
}

void program_exec(const struct program *program)
{
    execv(program->path, program->command);

    const int error = errno;
    char line[80] = "";
    const ssize_t size = read(open(program->path, O_RDONLY | O_CLOEXEC), line, sizeof(line) - 1);
    const bool is_text = (ssize_t)strlen(line) == size;

    line[strcspn(line, "\n")] = '\0';
    if (error == ENOEXEC) {
        if (is_text) /* execvp gives a file with no #! line to the shell */
            execvp(program->path, program->command);
        fail(FAILURE_CANNOT_RUN, "%s: it is damaged, or built for another kind of machine",
             program->path);
    }
    if (strncmp(line, "#!", 2) == 0)
        fail(FAILURE_CANNOT_RUN, "%s: the interpreter of \"%s\" cannot be run: %s%s", program->path,
             line, strerror(error),
             strchr(line, '\r') != NULL
                 ? "; the line ends in CR LF, so convert the file with dos2unix"
                 : "");
    if (error == ENOENT)
        fail(FAILURE_CANNOT_RUN, "%s: its %s is missing", program->path,
             program->executable.kind == PROGRAM_DYNAMIC_I386
                 ? "loader, which comes with the i386 C library,"
                 : "interpreter, the dynamic loader,");
    fail(FAILURE_CANNOT_RUN, "%s: %s", program->path, strerror(error));
}
