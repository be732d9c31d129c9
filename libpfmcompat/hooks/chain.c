/*
 * Finds each hook's next definition. The objects that were loaded before libc are searched in that
 * order, and each interposer among them calls the following definition. If the library is among
 * them, so do its hooks. Otherwise (linked after libc, opened with dlopen, or with hidden symbols)
 * nobody calls the hooks, so install.c patches them in, and they call the head of the whole chain.
 */
#include "hooks/chain.h"

#include "hooks/object.h"

#define NAME_HOOK(hook, binding) {.name = #hook},
struct hook_link hook_links[HOOK_COUNT] = {ALL_HOOKS(NAME_HOOK)};

struct search {
    const char *name;
    void *first;
    void *found;
    bool passed_hook;
};

struct searches {
    struct search *each;
    size_t count;
};

/* The search ends after libc, which defines every hooked name. */
static int search_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct searches *searches = argument;
    const bool is_ours = object_contains(info, hook_links);
    struct object object;

    (void)size;
    if (!object_read(info, &object))
        return 0;
    for (size_t i = 0; i < searches->count; i++) {
        struct search *search = &searches->each[i];
        if (search->found != NULL && !is_ours)
            continue;

        void *definition = object_function(&object, search->name);
        if (definition != NULL) {
            search->first = search->first != NULL ? search->first : definition;
            search->passed_hook |= is_ours;
            search->found = is_ours ? NULL : definition;
        }
    }
    return object_is_libc(&object);
}

void *hooks_next(enum hook hook, const char *name)
{
    (void)name;
    return hook_links[hook].next;
}

/* The search takes a lock, so it cannot wait for a hook that a handler or forked child calls. */
__attribute__((constructor(CHAIN_PRIORITY))) static void link_hooks(void)
{
    struct search each[HOOK_COUNT];
    struct searches searches = {each, HOOK_COUNT};

    for (size_t i = 0; i < HOOK_COUNT; i++)
        each[i] = (struct search){.name = hook_links[i].name};
    dl_iterate_phdr(search_object, &searches);
    for (size_t i = 0; i < HOOK_COUNT; i++) {
        hook_links[i].first = each[i].first;
        hook_links[i].next = each[i].found;
        hook_links[i].behind = each[i].found != NULL && !each[i].passed_hook;
    }
}

void *hooks_next_definition(const char *name)
{
    struct search search = {.name = name};
    struct searches searches = {&search, 1};

    dl_iterate_phdr(search_object, &searches);
    return search.found;
}
