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
    const char *name;
    void *ours;
    void *next;  /* NULL in a static program, and until the constructors have run */
    bool behind; /* the dynamic linker finds libc before us, so callers need patching */
};

extern struct hook_link hook_links[HOOK_COUNT];

/* Ahead of the program's own constructors, where we are linked into it. */
#define CHAIN_PRIORITY 102
#define PATCH_PRIORITY 103

/* Begins the definition of hook_NAME. libc's prototype would promise that no path is NULL. */
#define HOOK(type, name, ...) static type hook_##name(__VA_ARGS__)

/* The function for hook_NAME to call, with `direct` standing in while there is no other. */
#define NEXT(name, direct) ((__typeof__(&(direct)))hooks_next(HOOK_##name, #name, (void *)(direct)))

#define BINDING_STRONG
#define BINDING_WEAK __attribute__((weak))

#define EXPORT_HOOK(name, binding)                                                                 \
    extern __typeof__(hook_##name) symbol_##name __asm__(#name)                                    \
        __attribute__((alias("hook_" #name))) EXPORTED BINDING_##binding;

#define LIST_HOOK(name, binding) links[HOOK_##name].ours = (void *)hook_##name;

/* Ends a file of hooks: gives each its libc name, and defines the function that lists them. */
#define ANNOUNCE_HOOKS(LIST, list_function)                                                        \
    LIST(EXPORT_HOOK)                                                                              \
    void list_function(struct hook_link *links)                                                    \
    {                                                                                              \
        LIST(LIST_HOOK)                                                                            \
    }

void hooks_list_descriptors(struct hook_link *links);
void hooks_list_waits(struct hook_link *links);
void hooks_list_paths(struct hook_link *links);

/* pfmrun's stub has these two of its own. */

void *hooks_next(enum hook hook, const char *name, void *direct);

/*
 * What a call of the libc function `name` reaches once it has passed this object, or NULL in a
 * static program. Unlike dlsym it allocates nothing and leaves dlerror alone.
 */
void *hooks_next_definition(const char *name);
