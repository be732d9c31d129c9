/*
 * pfmrun: runs a program that was built for perfmon2. A dynamic program needs only an environment,
 * and takes pfmrun's place. A static or i386 one runs under a seccomp filter that pfmrun serves.
 */
#include "environment.h"
#include "options.h"
#include "program.h"
#include "seccomp/launch.h"
#include "status.h"

/* A static libpfm4 reads the same variable, so it is set only where it may be needed. */
static bool needs_forced_model(const struct program *program)
{
    if (program->kind == PROGRAM_PRELOADABLE || program->kind == PROGRAM_DYNAMIC_I386)
        return program->kind == PROGRAM_DYNAMIC_I386;

    const int holds = program_holds_old_libpfm(program->path);
    if (holds < 0)
        fail_with(-holds, "the program's file cannot be read");
    return holds > 0;
}

int main(int argc, char **argv)
{
    const struct options options = options_parse(argc, argv);
    struct program program;

    program_find(&program, options.command);
    environment_add_parts();
    environment_choose_model(options.whole_tree || needs_forced_model(&program));
    if (options.whole_tree || program.kind != PROGRAM_PRELOADABLE)
        launch_behind_seccomp(&program);
    program_exec(&program);
}
