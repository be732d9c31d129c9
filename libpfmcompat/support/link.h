/* Intrusive lists. A zeroed list is empty, and a zeroed link is on no list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next;
    struct link **previous;
};

struct list {
    struct link *first;
};

#define OWNER_OF(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

/* The body may remove `at`, but no other link. */
#define FOR_EACH_LINK(at, list)                                                                    \
    for (struct link * (at) = (list)->first, *following = NULL;                                    \
         (at) != NULL && (following = (at)->next, true); (at) = following)

static inline void list_add(struct list *list, struct link *link)
{
    if (link->previous != NULL)
        return;
    *link = (struct link){.next = list->first, .previous = &list->first};
    if (link->next != NULL)
        link->next->previous = &link->next;
    list->first = link;
}

static inline void list_remove(struct link *link)
{
    if (link->previous == NULL)
        return;
    *link->previous = link->next;
    if (link->next != NULL)
        link->next->previous = link->previous;
    *link = (struct link){NULL, NULL};
}

/* The list `to` must be empty, or not yet initialised. */
static inline void list_move_all(struct list *to, struct list *from)
{
    to->first = from->first;
    from->first = NULL;
    if (to->first != NULL)
        to->first->previous = &to->first;
}
