/*
 * Finds a hook's next definition at the hook's first call, so that a program pays nothing at
 * start-up. That call may come from a signal handler or a forked child, so the loader's list is
 * read with no lock: the list never changes up to libc.
 */
#include "hooks/chain.h"
#include "hooks/object.h"

static void *_Atomic next_definitions[HOOK_COUNT];

void *hooks_next_definition(const char *name)
{
    bool is_past_stub = false;

    for (const struct link_map *map = _r_debug.r_map; map != NULL; map = map->l_next) {
        struct object object;
        if (!object_read_mapped(map->l_addr, map->l_ld, &object))
            continue;

        const bool is_libc = object_is_libc(&object);
        void *definition = is_past_stub || is_libc ? object_function(&object, name) : NULL;
        if (definition != NULL || is_libc)
            return definition;
        is_past_stub |= map->l_ld == _DYNAMIC;
    }
    return NULL;
}

void *hooks_next(enum hook hook, const char *name)
{
    if (next_definitions[hook] == NULL)
        next_definitions[hook] = hooks_next_definition(name);
    return next_definitions[hook];
}
