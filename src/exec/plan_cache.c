#include "exec/plan_cache.h"

#include "core/arithmetic.h"
#include "core/counters.h"
#include "core/error.h"
#include "exec/compile_plan.h"
#include "exec/make_plan.h"
#include "exec/profile_plan.h"

#include <string.h>

enum {
    BUCKETS = 1024,
    MOST_PLANS = 1024,
    MOST_PLAN_BYTES = 32 << 20
};

/* Give a new plan its key and its kernels. */
static fr_status compile(fr_planner *planner, fr_plan *plan, void *context, fr_error *error)
{
    (void)context;
    const fr_word_list *key = &planner->work->key;
    size_t key_bytes = key->count * sizeof(int64_t);
    plan->key.items = fr_arena_copy(&plan->arena, key->items, key_bytes, key_bytes);
    plan->key.count = key->count;
    if (fr_open_profile)
        FR_TRY(fr_profile_new_plan(planner, plan, error));
    return fr_compile_plan(planner, plan, error);
}

static struct {
    fr_plan *buckets[BUCKETS];
    fr_linked_list history; /* the least recently used first */
    int count;
    size_t bytes;
} cache;

static void forget_oldest(void)
{
    fr_plan *plan = FR_ITEM_OF(cache.history.first, fr_plan, in_history);
    fr_plan **link = &cache.buckets[plan->hash % BUCKETS];
    while (*link != plan)
        link = &(*link)->next_in_bucket;
    *link = plan->next_in_bucket;
    fr_link_remove(&cache.history, &plan->in_history);
    cache.count--;
    cache.bytes -= plan->arena.bytes;
    fr_plan_drop(plan);
}

static void remember(fr_plan *plan, uint64_t hash)
{
    while (cache.count >= MOST_PLANS || cache.bytes > MOST_PLAN_BYTES)
        forget_oldest();
    plan->hash = hash;
    plan->next_in_bucket = cache.buckets[hash % BUCKETS];
    cache.buckets[hash % BUCKETS] = plan;
    cache.count++;
    cache.bytes += plan->arena.bytes;
    fr_counted.plans_made++;
}

/* Keys run to thousands of words, so each is mixed on its own rather than after the last. */
static uint64_t hash_of(const fr_word_list *key)
{
    uint64_t hash = 0;
    for (int64_t i = 0; i < key->count; i++)
        hash += fr_hash_word((uint64_t)i << 40, (uint64_t)key->items[i]);
    return hash;
}

fr_status fr_plan_for(const fr_work *work, fr_plan **found, fr_error *error)
{
    uint64_t hash = hash_of(&work->key);
    fr_plan *plan = cache.buckets[hash % BUCKETS];
    while (plan &&
           !(plan->hash == hash && plan->key.count == work->key.count &&
             memcmp(plan->key.items, work->key.items, work->key.count * sizeof(int64_t)) == 0))
        plan = plan->next_in_bucket;
    if (plan) {
        fr_link_remove(&cache.history, &plan->in_history);
    } else {
        FR_TRY(fr_make_plan(work, compile, NULL, &plan, error));
        remember(plan, hash);
    }
    fr_link_append(&cache.history, &plan->in_history);
    plan->holds++;
    *found = plan;
    return FR_OK;
}
