/*
 * Runs each library in turn at the same address, and then execs its twin, whose NAME differs and
 * whose addresses are the same.
 */
#include "spin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void NAME(long units)
{
    SPIN(units);
}

int main(int argc, char **argv)
{
    NAME(argc > 1 ? 50 : 150);
    for (int i = 2; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (library == NULL)
            return EXIT_FAILURE;
        ((void (*)(long))dlsym(library, "run"))(i == 2 ? 200 : 100);
        dlclose(library);
    }
    return argc > 1 ? execl(argv[1], argv[1], (char *)NULL) : EXIT_SUCCESS;
}
