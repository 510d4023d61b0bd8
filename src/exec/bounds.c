#include "exec/bounds.h"

#include "core/arithmetic.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/inlining.h"
#include "core/settings.h"
#include "exec/evaluate.h"
#include "exec/evaluation.h"
#include "graph/uses.h"

#include <stdlib.h>

/* How much memory may stay alive only because pending nodes read it. */
enum {
    LATEST_OPERANDS = 8, /* pending results excuse at most this many of the largest block */
    MANY_BLOCKS = 24,    /* beyond that, the host allows this many more, within these two limits: */
    LEAST_HOST_EXCESS_BYTES = 8 << 20,
    HOST_EXCESS_BYTES = 64 << 20,
    DEVICE_EXCESS_SHARE = 32 /* another device allows this fraction of its memory */
};

enum {
    INFLATION = 8,                /* see is_inflated */
    ALWAYS_STORED_BYTES = 1 << 20 /* a flush stores even an inflated array up to this size */
};

fr_status fr_list_pending(const fr_array *const *arrays, int64_t count, fr_node_list *nodes,
                          fr_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        fr_node *version = arrays[i]->storage ? fr_version_of(arrays[i]->storage) : NULL;
        if (version && fr_node_is_pending(version) && !FR_APPEND(*nodes, version))
            return fr_fail_memory(error);
    }
    if (count == 0)
        fr_free_unwanted_evaluations();
    for (fr_node *node = count == 0 ? fr_pending.newest : NULL; node; node = node->older)
        if (node->holders > 0 && !node->is_reduction_input && !FR_APPEND(*nodes, node))
            return fr_fail_memory(error);
    return FR_OK;
}

/* Whether the node is much larger than what it is made from, as a fill or a broadcast is. Storing
 * such a node would take more memory than it frees. */
static bool is_inflated(const fr_node *node)
{
    return fr_node_can_fuse(node) && node->bytes / INFLATION > node->origin_bytes;
}

/* Mark the pending nodes that an evaluation has claimed, and all that need those. */
static void mark_blocked(void)
{
    fr_node *node = fr_pending.newest;
    while (node && node->older)
        node = node->older;
    for (; node; node = node->newer) {
        node->is_blocked = fr_claimant_of(node) != NULL;
        for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
            if (edge->source && fr_node_is_pending(edge->source))
                node->is_blocked |= edge->source->is_blocked;
    }
}

/* Compute every pending array, except inflated ones of more than `most_bytes`, those that are being
 * computed, and unless the call `may_wait` those that need them. */
static fr_status flush(int64_t most_bytes, bool may_wait, fr_error *error)
{
    fr_node_list nodes = {0};
    fr_status status = fr_list_pending(NULL, 0, &nodes, error);
    bool skips_blocked = fr_evaluations.first && !may_wait;
    if (skips_blocked)
        mark_blocked();
    int64_t count = 0;
    for (int64_t i = 0; i < nodes.count; i++) {
        fr_node *node = nodes.items[i];
        if ((node->bytes <= most_bytes || !is_inflated(node)) &&
            !(skips_blocked ? node->is_blocked : fr_claimant_of(node) != NULL))
            nodes.items[count++] = node;
    }
    if (status == FR_OK)
        status = fr_evaluate(nodes.items, count, error);
    free(nodes.items);
    return status;
}

/* The bounds are on work that waits, and not on what is under way. */
static int64_t waiting_nodes(void)
{
    int64_t count = fr_counted.pending_nodes;
    FR_EACH_EVALUATION (each)
        count -= each->work.pending_count;
    return count;
}

/* Cut a long loop of the program at the minimum of the rolling hash, so that it is always cut at
 * the same point and reuses its plans. The minimum is learnt between half and three quarters of the
 * cap, and awaited from there up to the cap. */
static bool has_too_many_nodes(void)
{
    static uint64_t least_hash;
    int64_t count = waiting_nodes(), cap = fr_setting.pending_nodes + 1;
    if (2 * count < cap)
        least_hash = UINT64_MAX;
    else if (4 * count >= 3 * cap)
        return count >= cap || fr_pending.rolling_hash == least_hash;
    else if (fr_pending.rolling_hash < least_hash)
        least_hash = fr_pending.rolling_hash;
    return false;
}

/* After `x = x + 1`, the old `x` is kept alive, but the new `x` has no memory yet, so laziness
 * costs nothing. Pending results therefore excuse kept memory; but only a few blocks of it, since
 * they may have nothing to do with the rest. */
static bool keeps_too_much(const fr_device *device)
{
    const fr_kept_memory *kept = &fr_pending.kept[device->is_host];
    int64_t excused = fr_smaller(kept->result_bytes, LATEST_OPERANDS * kept->largest);
    FR_EACH_EVALUATION (each)
        excused += each->work.queue->device->is_host == device->is_host ? each->kept_bytes : 0;
    if (!device->is_host)
        return kept->bytes - excused > device->memory_bytes / DEVICE_EXCESS_SHARE;
    /* Many small blocks mean a loop, which had better reuse memory that is still in the cache. */
    int64_t limit = fr_larger(MANY_BLOCKS * kept->largest, LEAST_HOST_EXCESS_BYTES);
    return kept->bytes - excused > fr_smaller(limit, HOST_EXCESS_BYTES);
}

static bool has_room(const fr_queue *queue)
{
    return waiting_nodes() <= fr_setting.pending_nodes / 2 && !keeps_too_much(queue->device);
}

FR_OUT_OF_LINE static fr_status flush_enough(const fr_queue *queue, fr_error *error)
{
    /* The smallest go first, since the largest may fit in no memory. */
    for (int64_t most_bytes = ALWAYS_STORED_BYTES;; most_bytes *= 4) {
        FR_TRY(flush(most_bytes, false, error));
        if (fr_evaluations.first && !has_room(queue))
            FR_TRY(flush(most_bytes, true, error));
        if (has_room(queue) || most_bytes > INT64_MAX / 4)
            return FR_OK;
    }
}

fr_status fr_bound_pending(const fr_queue *queue, fr_error *error)
{
    bool is_over = has_too_many_nodes() || keeps_too_much(queue->device);
    return is_over ? flush_enough(queue, error) : FR_OK;
}
