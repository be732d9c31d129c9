/* How a hook is defined, and how a hook finds the definition that it stands in front of. */
#pragma once

#include "hooks/table.h"
#include "support/sys.h"

#include <pthread.h>

#define HOOK_ID(name, binding) HOOK_##name,
enum hook {
    ALL_HOOKS(HOOK_ID) HOOK_COUNT
};

struct hook_link {
    const char *name;
    void *first; /* the definition that the global scope gives */
    void *next;  /* NULL in a static program, and until the constructors have run */
    bool behind; /* the dynamic linker finds libc before the hook, so callers need patching */
};

extern struct hook_link hook_links[HOOK_COUNT];

/* The constructors run ahead of the program's own, where the archive is linked into a program. */
#define CHAIN_PRIORITY 102
#define PATCH_PRIORITY 103

/* Begins the definition of hook_NAME. libc's prototype would promise that no path is NULL. */
#define HOOK(type, name, ...) static type hook_##name(__VA_ARGS__)

/*
 * Calls the next definition of `name` with `arguments`. A static program has no other, and
 * evaluates `direct` instead: a system call, or glibc's second name for the same code.
 */
#define NEXT(name, arguments, direct)                                                              \
    __extension__({                                                                                \
        __typeof__(&hook_##name) next = (__typeof__(&hook_##name))hooks_next(HOOK_##name, #name);  \
        next != NULL ? next arguments : (direct);                                                  \
    })

/* A system call that pthread_cancel can interrupt, as it can libc's wrapper. */
static inline int cancellable_call(long number, long a, long b, long c, long d)
{
    int type;

    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    const long result = syscall(number, a, b, c, d, 0L);
    pthread_setcanceltype(type, NULL);
    return (int)result;
}

#define EXPORT_STRONG(name)                                                                        \
    extern __typeof__(hook_##name) symbol_##name __asm__(#name)                                    \
        __attribute__((alias("hook_" #name))) EXPORTED;
#define EXPORT_WEAK(name) __attribute__((weak)) EXPORT_STRONG(name)
#define EXPORT_PATCHED(name)
#define EXPORT_HOOK(name, binding) EXPORT_##binding(name)

#define LIST_HOOK(name, binding) hooks[HOOK_##name] = (void *)hook_##name;

/* Ends a file of hooks: gives each its libc name, and defines the function that lists them. */
#define ANNOUNCE_HOOKS(LIST, list_function)                                                        \
    LIST(EXPORT_HOOK)                                                                              \
    void list_function(void *hooks[HOOK_COUNT])                                                    \
    {                                                                                              \
        LIST(LIST_HOOK)                                                                            \
    }

void hooks_list_descriptors(void *hooks[HOOK_COUNT]);
void hooks_list_waits(void *hooks[HOOK_COUNT]);
void hooks_list_process(void *hooks[HOOK_COUNT]);
void hooks_list_tracer(void *hooks[HOOK_COUNT]);
void hooks_list_code(void *hooks[HOOK_COUNT]);
void hooks_list_paths(void *hooks[HOOK_COUNT]);

/* Has `callback` run before the constructors of each new object, once a context has been created.
 */
void hooks_call_after_load(int (*callback)(void));

/*
 * pfmrun's stub exports this. If `first` is the stub's __gmon_start__, that goes on to `hook` from
 * now on, and the result is true.
 */
bool pfmc_private_relay_loads(const void *first, void (*hook)(void));

/*
 * What a call of the libc function `name` reaches after this object, or NULL in a static program.
 * Unlike dlsym these allocate nothing and leave dlerror alone. pfmrun's stub defines its own two.
 */
void *hooks_next(enum hook hook, const char *name);
void *hooks_next_definition(const char *name);
