/*
 * pfmrun runs a program that was built for perfmon2. A dynamic program needs only an environment,
 * and takes pfmrun's place. A static or i386 program runs under a seccomp filter that pfmrun
 * serves.
 */
#include "pfmrun.h"
#include "seccomp/seccomp.h"

int main(int argc, char **argv)
{
    const struct options options = options_parse(argc, argv);
    struct program program;

    program_find(&program, options.command);
    environment_add_parts();
    /* A static libpfm4 reads the same variable, so the model is forced only where it is needed. */
    environment_choose_model(options.whole_tree || program.executable.holds_old_libpfm ||
                             program.executable.kind == PROGRAM_DYNAMIC_I386);
    if (options.whole_tree || program.executable.kind != PROGRAM_PRELOADABLE)
        launch_behind_seccomp(&program);
    program_exec(&program);
}
