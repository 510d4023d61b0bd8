/* The storages that the call in progress has used.
 *
 * While a call is suspended, other threads may write to its arrays. So it holds their versions
 * meanwhile, which the writers then leave as they are, and until its end it goes on seeing those:
 * indices that it has checked, for example, are still the ones that it uses. */
#ifndef FR_GRAPH_USES_H
#define FR_GRAPH_USES_H

#include "core/list.h"
#include "graph/array.h"

typedef struct fr_use {
    fr_storage *storage; /* NULL once the call has freed it, or written to it */
    fr_node *held; /* the version that the call saw, while it is suspended or if that is outdated */
    const fr_suspension *call; /* while it is suspended */
} fr_use;

extern struct fr_uses {
    FR_LIST(fr_use) list;
    int64_t first_own; /* the lock holder's; those before it are of suspended calls */
    bool holds_versions;
    bool is_incomplete; /* memory ran out, so the call cannot be suspended */
} fr_uses;

static inline fr_use *fr_use_of(const fr_storage *storage)
{
    int64_t place = storage->use;
    bool is_own = place >= fr_uses.first_own && place < fr_uses.list.count;
    return is_own && fr_uses.list.items[place].storage == storage ? &fr_uses.list.items[place]
                                                                  : NULL;
}

/* The storage's version, as this call sees it. The node lives until the call writes to the storage,
 * frees it, or ends. */
static inline fr_node *fr_version_of(fr_storage *storage)
{
    const fr_use *use = fr_use_of(storage);
    if (use)
        return use->held ? use->held : storage->version;
    storage->use = fr_uses.list.count;
    if (!FR_APPEND(fr_uses.list, (fr_use){storage}))
        fr_uses.is_incomplete = true;
    return storage->version;
}

static inline void fr_forget_use(const fr_storage *storage)
{
    fr_use *use = fr_use_of(storage);
    if (use)
        use->storage = NULL;
}

/* The version that a write must build on, and which this call sees from now on. Ask again after a
 * suspension. */
static inline fr_node *fr_latest_version(fr_storage *storage)
{
    if (fr_version_of(storage) != storage->version)
        fr_forget_use(storage);
    return fr_version_of(storage);
}

/* Whether the array's elements are in memory, rather than pending or a constant. */
static inline bool fr_is_stored(const fr_array *array)
{
    return array->storage && !fr_node_is_pending(fr_version_of(array->storage));
}

/* Whether a suspended call is among the node's holders. */
bool fr_is_used_by_other_call(const fr_node *node);

void fr_release_used_versions(void);

/* Call at the end of a public function. */
static inline void fr_end_uses(void)
{
    if (fr_holder.depth > 1)
        return;
    if (fr_uses.holds_versions)
        fr_release_used_versions();
    fr_uses.list.count = fr_uses.first_own;
    fr_uses.is_incomplete = false;
}

#endif
