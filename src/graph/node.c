#include "graph/node.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/counters.h"
#include "core/inlining.h"
#include "core/pool.h"
#include "device/timeline.h"

#include <stdlib.h>
#include <string.h>

fr_pending_list fr_pending;

/* Add the node's share to fr_pending.kept, or with a `sign` of -1 take it away. */
static void account(const fr_node *node, int64_t sign)
{
    fr_kept_memory *kept = &fr_pending.kept[node->on_host];
    if (!fr_node_is_pending(node) && node->holders == 0) {
        kept->bytes += sign * node->bytes;
        if (kept->bytes == 0)
            kept->largest = 0;
        else if (node->readers)
            kept->largest = fr_larger(kept->largest, node->bytes);
    } else if (fr_node_is_pending(node) && node->holders > 0) {
        kept->result_bytes += sign * fr_smaller(node->bytes, node->origin_bytes);
    }
}

static inline fr_node *memory_node(fr_block *block, fr_dtype dtype, int64_t bytes)
{
    fr_node *node = fr_pool_take(sizeof *node);
    if (!node)
        return NULL;
    /* Every small operation comes here, so what only pending nodes use is left unset. */
    node->kind = FR_NODE_MEMORY;
    node->memory = block->kind;
    node->on_host = block->queue->device->is_host;
    node->was_computed = node->is_reduction_input = node->is_due = node->has_range = node->updates =
        false;
    node->bytes = bytes;
    node->holders = 1;
    node->reader_count = 0;
    node->readers = NULL;
    node->block = block;
    node->lender = NULL;
    node->mask_note = NULL;
    node->record_size = sizeof *node;
    node->notes.visit = 0;
    node->place.dtype = dtype;
    return node;
}

fr_node *fr_node_of_block(fr_block *block, fr_dtype dtype, int64_t bytes)
{
    fr_node *node = memory_node(block, dtype, bytes);
    if (!node)
        fr_block_free(block);
    return node;
}

fr_node *fr_node_borrowing(fr_node *lender)
{
    fr_node *node = memory_node(lender->block, lender->place.dtype, lender->bytes);
    if (node)
        fr_node_hold(node->lender = lender);
    return node;
}

fr_node *fr_node_new(fr_node_kind kind, fr_queue *queue, fr_memory_kind memory, int rank,
                     int edge_count, int edge_rank)
{
    size_t extents = (size_t)rank + (size_t)edge_count * edge_rank;
    size_t size = sizeof(fr_node) + edge_count * sizeof(fr_edge) + 2 * extents * sizeof(int64_t);
    fr_node *node = fr_pool_take(size);
    if (!node)
        return NULL;
    memset(node, 0, size); /* for a size that it knows, GCC uses a slow string instruction */
    node->kind = kind;
    node->memory = memory;
    node->on_host = queue->device->is_host;
    node->record_size = size;
    node->queue = queue;
    node->edge_count = edge_count;
    node->edges = (fr_edge *)(node + 1);

    int64_t *room = (int64_t *)(node->edges + edge_count);
    node->place = (fr_view){.rank = rank, .shape = room, .strides = room + rank};
    room += 2 * (size_t)rank;
    for (int i = 0; i < edge_count; i++, room += 2 * (size_t)edge_rank) {
        node->edges[i].view.shape = room;
        node->edges[i].view.strides = room + edge_rank;
    }
    return node;
}

void fr_node_discard(fr_node *node)
{
    FR_ASSERT(node->sequence == 0);
    fr_pool_give(node, node->record_size);
}

static void join_readers(fr_edge *edge)
{
    fr_node *source = edge->source;
    edge->previous = NULL;
    edge->next = source->readers;
    if (edge->next)
        edge->next->previous = edge;
    source->readers = edge;
    source->reader_count++;
}

static void leave_readers(fr_edge *edge)
{
    *(edge->previous ? &edge->previous->next : &edge->source->readers) = edge->next;
    if (edge->next)
        edge->next->previous = edge->previous;
    edge->source->reader_count--;
}

/* What the planner assumes of every pending node. */
FR_OUT_OF_LINE static void verify_new_node(const fr_node *node)
{
    FR_ASSERT(fr_node_is_pending(node) && node->holders == 0 && !node->readers);
    FR_ASSERT(fr_view_count(&node->place) > 0 && fr_view_is_within(&node->place, node->bytes));
    if (node->updates)
        FR_ASSERT(node->edges[0].source && node->edges[0].source->bytes == node->bytes);
    else if (node->kind != FR_NODE_ROUTINE)
        FR_ASSERT(fr_view_is_packed(&node->place) && fr_view_bytes(&node->place) == node->bytes);

    bool is_elementwise =
        node->kind == FR_NODE_APPLY || node->kind == FR_NODE_CONVERT || node->kind == FR_NODE_WRITE;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        const fr_node *source = edge->source;
        FR_ASSERT(!is_elementwise || fr_views_have_one_shape(&edge->view, &node->place));
        FR_ASSERT(source || (node->kind != FR_NODE_ROUTINE && node->kind != FR_NODE_PRODUCT));
        if (!source)
            continue;
        FR_ASSERT(source->holders > 0 || source->readers);
        FR_ASSERT(!fr_node_is_pending(source) || source->queue == node->queue);
        FR_ASSERT(fr_view_is_within(&edge->view, source->bytes));
    }
}

void fr_node_publish(fr_node *node)
{
    static uint64_t recorded;
    if (FR_IS_VERIFYING)
        verify_new_node(node);
    for (fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        const fr_node *source = edge->source;
        edge->reader = node;
        if (!source)
            continue;
        join_readers(edge);
        node->origin_bytes = fr_larger(
            node->origin_bytes, fr_node_can_fuse(source) ? source->origin_bytes : source->bytes);
    }
    if (fr_open_profile)
        node->mark = fr_timeline_mark();
    node->sequence = ++recorded;
    node->older = fr_pending.newest;
    if (node->older)
        node->older->newer = node;
    fr_pending.newest = node;
    fr_pending.rolling_hash = fr_roll_hash(fr_pending.rolling_hash, node);
    fr_counted.pending_nodes++;
    fr_queue_hold(node->queue);
    node->holders = 1;
    account(node, 1);
}

void fr_node_settle(fr_node *node, fr_block *block)
{
    FR_ASSERT(node->sequence == 0 && block->kind == node->memory);
    node->kind = FR_NODE_MEMORY;
    node->is_due = false;
    node->block = block;
    node->holders = 1;
}

static void leave_pending(fr_node *node)
{
    *(node->newer ? &node->newer->older : &fr_pending.newest) = node->older;
    if (node->older)
        node->older->newer = node->newer;
    fr_counted.pending_nodes--;
    fr_queue_drop(node->queue);
}

/* Put a node on the list of those to free, which is linked through `newer`. Freeing from a list
 * needs no recursion, however long a chain of nodes dies. */
static void condemn(fr_node *node, fr_node **condemned)
{
    if (fr_node_is_pending(node))
        leave_pending(node);
    node->newer = *condemned;
    *condemned = node;
}

static void drop_edges(fr_node *node, fr_node **condemned)
{
    for (fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        fr_node *source = edge->source;
        if (!source)
            continue;
        leave_readers(edge);
        if (source->holders == 0 && !source->readers) {
            account(source, -1);
            condemn(source, condemned);
        }
    }
}

static void drop_holder(fr_node *node, fr_node **condemned)
{
    FR_ASSERT(node->holders > 0);
    account(node, -1);
    if (--node->holders > 0 || node->readers)
        account(node, 1);
    else
        condemn(node, condemned);
}

static void drop_mask_note(fr_node *node, fr_node **condemned)
{
    if (!node->mask_note)
        return;
    if (node->mask_note->positions)
        drop_holder(node->mask_note->positions, condemned);
    free(node->mask_note);
    node->mask_note = NULL;
}

static void free_condemned(fr_node *condemned)
{
    while (condemned) {
        fr_node *node = condemned;
        condemned = node->newer;
        drop_mask_note(node, &condemned);
        if (fr_node_is_pending(node))
            drop_edges(node, &condemned);
        else if (node->block && !node->lender)
            fr_block_free(node->block);
        if (node->lender)
            drop_holder(node->lender, &condemned);
        fr_pool_give(node, node->record_size);
    }
}

void fr_node_hold(fr_node *node)
{
    account(node, -1);
    node->holders++;
    account(node, 1);
}

void fr_node_release(fr_node *node)
{
    fr_node *condemned = NULL;
    drop_holder(node, &condemned);
    free_condemned(condemned);
}

void fr_node_forget(fr_node *node)
{
    fr_node *condemned = NULL;
    node->has_range = false;
    drop_mask_note(node, &condemned);
    free_condemned(condemned);
}

void fr_node_complete(fr_node *node, fr_block *block)
{
    FR_ASSERT(fr_node_is_pending(node) && block->kind == node->memory);
    fr_node *condemned = NULL;
    account(node, -1);
    leave_pending(node);
    drop_edges(node, &condemned);
    node->kind = FR_NODE_MEMORY;
    node->is_reduction_input = node->is_due = node->updates = false;
    FR_ASSERT(!node->lender || node->lender->block == block);
    node->block = block;
    account(node, 1);
    free_condemned(condemned);
}

bool fr_node_may_be_unaligned(const fr_node *node)
{
    /* An update of a caller's buffer runs at the call, so at most one is pending. */
    if (node->updates)
        node = node->edges[0].source;
    return !fr_node_is_pending(node) && !fr_block_is_aligned(node->block);
}

uint64_t fr_roll_hash(uint64_t hash, const fr_node *node)
{
    uint64_t identity = (uint64_t)node->kind << 24 | (uint64_t)node->op << 8 | node->place.dtype;
    for (int i = 0; i < node->edge_count; i++)
        identity = identity * 2 + (node->edges[i].source != NULL);
    return hash >> 4 ^ fr_hash_word((uint64_t)node->bytes, identity);
}
