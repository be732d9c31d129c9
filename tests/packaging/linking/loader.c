/* Usage: loader LIBRARY CREATOR local|global. Probes before and after a dlclose. */
#include "probe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    const int scope = strcmp(argv[3], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
    void *library = dlopen(argv[1], RTLD_LAZY | scope);
    const char *complaint = dlerror();
    if (complaint != NULL) {
        fprintf(stderr, "%s\n", complaint);
        return 1;
    }
    probe_files();
    probe_context((probe_creator *)dlsym(library, argv[2]));
    dlclose(library);
    probe_files();
    return 0;
}
