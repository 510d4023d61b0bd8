/* Doubly linked lists whose links are members of their items. One that is all zeros is empty. */
#ifndef FR_CORE_LINKED_LIST_H
#define FR_CORE_LINKED_LIST_H

#include <stddef.h>

typedef struct fr_link {
    struct fr_link *previous, *next;
} fr_link;

typedef struct fr_linked_list {
    fr_link *first, *last;
} fr_linked_list;

/* The item of `type` whose `member` is *link. */
#define FR_ITEM_OF(link, type, member) ((type *)((char *)(link)-offsetof(type, member)))

static inline void fr_link_append(fr_linked_list *list, fr_link *link)
{
    *link = (fr_link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void fr_link_prepend(fr_linked_list *list, fr_link *link)
{
    *link = (fr_link){.next = list->first};
    *(list->first ? &list->first->previous : &list->last) = link;
    list->first = link;
}

static inline void fr_link_remove(fr_linked_list *list, const fr_link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

#endif
