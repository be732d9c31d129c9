/*
 * pfmrun runs a program that was built for perfmon2. A dynamic program needs only an environment,
 * and takes pfmrun's place. A static or i386 program runs under a seccomp filter that pfmrun
 * serves.
 */
#include "pfmrun.h"
#include "seccomp/filter.h"
#include "seccomp/seccomp.h"

#include <sys/auxv.h>
#include <unistd.h>

/* The stub's execv puts the process under the filter, if the loader has loaded the stub. */
static _Noreturn void run_as_starter(const char *path, char **words)
{
    if (getauxval(AT_SECURE) != 0)
        fail(FAILURE_CANNOT_RUN, NOT_STARTED, path, REASON_IGNORES_PRELOAD);
    execv(path, words);
    fail(FAILURE_CANNOT_RUN, "%s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc == 1 && strcmp(argv[0], SUPERVISOR_NAME) == 0)
        supervise_running_program();
    if (argc > 1 && strcmp(argv[0], STARTER_NAME) == 0)
        run_as_starter(argv[1], argv + 2);

    const struct options options = options_parse(argc, argv);
    struct program program;

    program_find(&program, options.command, options.whole_tree);
    environment_settle(program.executable.generation.model);
    environment_add_parts();
    if (options.whole_tree || program.executable.kind != PROGRAM_PRELOADABLE)
        launch_behind_seccomp(&program);
    program_exec(&program);
}
