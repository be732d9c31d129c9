/* How a hook is defined, and how it finds the definition that it stands in front of. */
#pragma once

#include "hooks/table.h"
#include "support/sys.h"

#include <stdbool.h>

#define HOOK_ID(name, binding) HOOK_##name,
enum hook {
    ALL_HOOKS(HOOK_ID) HOOK_COUNT
};

struct hook_link {
    const char *name; /* NULL if this object lacks the hook */
    void *ours;
    void *next;  /* NULL in a static program, and until the constructors have run */
    bool behind; /* the dynamic linker finds libc before us, so callers need patching */
};

extern struct hook_link hook_links[HOOK_COUNT];

/* Ahead of the program's own constructors, where we are linked into it. */
#define LIST_PRIORITY  101
#define CHAIN_PRIORITY 102
#define PATCH_PRIORITY 103

/* Begins the definition of hook_NAME. libc's prototype would promise that no path is NULL. */
#define HOOK(type, name, ...) static type hook_##name(__VA_ARGS__)

/* The function for hook_NAME to call, with `direct` standing in while there is no other. */
#define NEXT(name, direct)                                                                         \
    (hook_links[HOOK_##name].next != NULL ? (__typeof__(&(direct)))hook_links[HOOK_##name].next    \
                                          : &(direct))

#define BINDING_STRONG
#define BINDING_WEAK __attribute__((weak))

#define EXPORT_HOOK(name, binding)                                                                 \
    extern __typeof__(hook_##name) symbol_##name __asm__(#name)                                    \
        __attribute__((alias("hook_" #name))) EXPORTED BINDING_##binding;

#define LIST_HOOK(name, binding) hooks_list(HOOK_##name, #name, (void *)hook_##name);

/* Ends a file of hooks: gives each its libc name, and puts it in the chain at start-up. */
#define PUBLISH_HOOKS(LIST)                                                                        \
    LIST(EXPORT_HOOK)                                                                              \
    __attribute__((constructor(LIST_PRIORITY))) static void list_hooks(void)                       \
    {                                                                                              \
        LIST(LIST_HOOK)                                                                            \
    }

void hooks_list(enum hook hook, const char *name, void *ours);

/*
 * What a call of the libc function `name` reaches once it has passed this object, or NULL in a
 * static program. Unlike dlsym it allocates nothing and leaves dlerror alone.
 */
void *hooks_next_definition(const char *name);
