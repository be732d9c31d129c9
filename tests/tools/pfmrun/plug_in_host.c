/* Loads a library in the way that its first argument names, and uses it. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;

    const int flags = RTLD_NOW | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0);
    void *library = strcmp(argv[1], "namespace") == 0 ? dlmopen(LM_ID_NEWLM, argv[2], flags)
                                                      : dlopen(argv[2], flags);
    if (library == NULL)
        errx(1, "%s", dlerror());
#ifdef LOOKS_UP
    printf("%s is %s\n", LOOKS_UP, dlsym(library, LOOKS_UP) != NULL ? "there" : "missing");
    return 0;
#else
    int (*run)(int count, char **words) = (int (*)(int, char **))dlsym(library, "plug_in_main");
    if (run == NULL)
        errx(1, "%s", dlerror());
    if (wait(NULL) >= 0 || waitpid(-1, NULL, __WALL | WNOHANG) >= 0)
        errx(1, "the host has a child that it did not start");

    /* The definition after this program's is the first library's, which is not libc's if preloaded.
     */
    if (dlsym(RTLD_NEXT, "getenv") != dlsym(RTLD_DEFAULT, "getenv"))
        errx(1, "RTLD_NEXT has lost its caller");
    setvbuf(stdout, NULL, _IONBF, 0);
    return run(argc - 2, argv + 2);
#endif
}
