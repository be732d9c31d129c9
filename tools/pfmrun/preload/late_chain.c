/*
 * The stub's counterpart of hooks/chain.c. It finds a hook's next definition at the first call, so
 * that a program pays nothing at start-up. That call may come from a handler or a forked child, so
 * the loader's list is read with no lock: its part up to libc never changes.
 */
#include "hooks/chain.h"
#include "hooks/object.h"

static void *_Atomic next_definitions[HOOK_COUNT];

void *hooks_next_definition(const char *name)
{
    bool passed_us = false;

    for (const struct link_map *map = _r_debug.r_map; map != NULL; map = map->l_next) {
        struct object object;
        if (!object_read_mapped(map->l_addr, map->l_ld, &object))
            continue;

        const bool is_libc = object_is_libc(&object);
        void *definition = passed_us || is_libc ? object_function(&object, name) : NULL;
        if (definition != NULL || is_libc)
            return definition;
        passed_us |= map->l_ld == _DYNAMIC;
    }
    return NULL;
}

void *hooks_next(enum hook hook, const char *name, void *direct)
{
    if (next_definitions[hook] == NULL) {
        void *found = hooks_next_definition(name);
        next_definitions[hook] = found != NULL ? found : direct;
    }
    return next_definitions[hook];
}
