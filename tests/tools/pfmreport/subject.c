/* Prints where its symbols lie, and waits for the end of its input. */
#include <dlfcn.h>
#include <stdio.h>

int table[100];

static __attribute__((noinline)) int local_function(int n)
{
    return printf("%d\n", n);
}

int step(int n) __asm__("_ZN6solver4stepEi");

int step(int n)
{
    return puts("step") + n;
}

static void *in_vdso(void)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *function = vdso != NULL ? dlsym(vdso, "__vdso_clock_getres") : NULL;

    return function != NULL || vdso == NULL ? function : dlsym(vdso, "__kernel_clock_getres");
}

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (library == NULL)
        return local_function(argc);

    void *(*hidden_address)(void) = dlsym(library, "hidden_address");
    printf("mangled %p vdso %p ", (void *)step, in_vdso());
    printf("main %p local_function %p table %p stack %p hidden_address %p hidden %p\n",
           (void *)main, (void *)local_function, (void *)table, (void *)&library,
           (void *)hidden_address, hidden_address());
    fflush(stdout);
    return getchar() == EOF ? 0 : local_function(0);
}
