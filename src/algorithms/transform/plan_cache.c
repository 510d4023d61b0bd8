#include "algorithms/transform/plan_cache.h"

#include "core/arithmetic.h"
#include "host/isa.h"

#include <stdlib.h>

enum {
    MOST_PLANS = 64,
    MOST_TABLE_BYTES = 256 << 20 /* of all together, so a plan that is larger is never kept */
};

static fr_held_plan *newest;

static bool is_same_key(const fr_plan_key *a, const fr_plan_key *b)
{
    return a->length == b->length && a->kind == b->kind && a->lines == b->lines &&
           a->is_strided == b->is_strided && a->loops == b->loops;
}

fr_held_plan *fr_hold_transform_plan(fr_plan_key key)
{
    for (fr_held_plan **link = &newest, *held; (held = *link); link = &held->next) {
        if (is_same_key(&held->plan.key, &key)) {
            *link = held->next;
            held->next = newest;
            held->holds++;
            return newest = held;
        }
    }
    fr_transform_plan plan;
    fr_choose_plan(&plan, key);
    size_t header_bytes = (size_t)fr_round_up(sizeof(fr_held_plan), FR_CACHE_LINE);
    fr_held_plan *held = aligned_alloc(FR_CACHE_LINE, header_bytes + plan.table_bytes);
    if (!held)
        return NULL;
    *held = (fr_held_plan){plan, .holds = 1};
    fr_place_tables(&held->plan, (char *)held + header_bytes);
    return held;
}

static void drop(fr_held_plan *held)
{
    if (--held->holds == 0)
        free(held);
}

static void evict(void)
{
    size_t bytes = 0;
    int count = 0;
    for (fr_held_plan **link = &newest, *held; (held = *link);) {
        if (count < MOST_PLANS && bytes + held->plan.table_bytes <= MOST_TABLE_BYTES) {
            count++;
            bytes += held->plan.table_bytes;
            link = &held->next;
        } else {
            *link = held->next;
            drop(held);
        }
    }
}

void fr_release_transform_plan(fr_held_plan *held)
{
    if (held->is_cached || !held->is_filled) {
        drop(held);
        return;
    }
    held->is_cached = true; /* the cache takes over the hold */
    held->next = newest;
    newest = held;
    evict();
}
