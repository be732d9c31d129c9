/*
 * The objects that were loaded before libc are searched in that order, and each interposer among
 * them calls the following one. If we are one of them, so do we. Otherwise (linked after libc,
 * opened with dlopen, or with our symbols hidden) nobody calls us, so we put ourselves in front of
 * the whole chain by patching, and call its head.
 */
#include "hooks/chain.h"

#include "hooks/object.h"

#define NAME_HOOK(hook, binding) {.name = #hook},
struct hook_link hook_links[HOOK_COUNT] = {ALL_HOOKS(NAME_HOOK)};

struct search {
    const char *name;
    void *found;
    bool passed_us;
};

struct searches {
    struct search *each;
    size_t count;
};

/* Ends after libc, which defines every name that we look for. */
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
            search->passed_us |= is_ours;
            search->found = is_ours ? NULL : definition;
        }
    }
    return object_is_libc(&object);
}

void *hooks_next(enum hook hook, const char *name, void *direct)
{
    (void)name;
    return hook_links[hook].next != NULL ? hook_links[hook].next : direct;
}

/* All at once and now: the search takes a lock, and hooks run in handlers and forked children. */
__attribute__((constructor(CHAIN_PRIORITY))) static void link_hooks(void)
{
    struct search each[HOOK_COUNT];
    struct searches searches = {each, HOOK_COUNT};

    hooks_list_descriptors(hook_links);
    hooks_list_waits(hook_links);
    hooks_list_paths(hook_links);
    for (size_t i = 0; i < HOOK_COUNT; i++)
        each[i] = (struct search){.name = hook_links[i].name};
    dl_iterate_phdr(search_object, &searches);
    for (size_t i = 0; i < HOOK_COUNT; i++) {
        hook_links[i].next = each[i].found;
        hook_links[i].behind = each[i].found != NULL && !each[i].passed_us;
    }
}

void *hooks_next_definition(const char *name)
{
    struct search search = {.name = name};
    struct searches searches = {&search, 1};

    dl_iterate_phdr(search_object, &searches);
    return search.found;
}
