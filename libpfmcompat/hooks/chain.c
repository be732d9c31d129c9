/*
 * The objects that were loaded before libc are searched in that order, and each interposer among
 * them calls the following one. If we are one of them, so do we. Otherwise (linked after libc,
 * opened with dlopen, or with our symbols hidden) nobody calls us, so we put ourselves in front of
 * the whole chain by patching, and call its head.
 */
#include "hooks/chain.h"

#include "hooks/object.h"

struct hook_link hook_links[HOOK_COUNT];

struct search {
    const char *name;
    void *found;
    bool passed_us;
};

static int search_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct search *search = argument;
    struct object object;

    (void)size;
    if (!object_read(info, &object))
        return 0;

    void *definition = object_function(&object, search->name);
    if (definition == NULL)
        return 0;
    if (object_contains(info, hook_links)) {
        search->passed_us = true;
        search->found = NULL;
        return 0;
    }
    if (search->found == NULL)
        search->found = definition;
    return search->passed_us || object_function(&object, "gnu_get_libc_version") != NULL;
}

static struct search search_chain(const char *name)
{
    struct search search = {.name = name};

    dl_iterate_phdr(search_object, &search);
    return search;
}

void hooks_link(enum hook hook, const char *name, void *ours)
{
    const struct search search = search_chain(name);

    hook_links[hook] = (struct hook_link){
        .name = name,
        .ours = ours,
        .next = search.found,
        .behind = search.found != NULL && !search.passed_us,
    };
}

void *hooks_next_definition(const char *name)
{
    return search_chain(name).found;
}
