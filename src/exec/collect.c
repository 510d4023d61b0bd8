#include "exec/collect.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "exec/evaluation.h"
#include "exec/key.h"
#include "fuse/verify.h"

static bool is_collected(const fr_work *work, const fr_node *node)
{
    return node->notes.visit == work->visit;
}

/* This and the functions that call it are false at an obstacle, or if memory runs out. */
static bool collect(fr_work *work, fr_node *node)
{
    if (is_collected(work, node))
        return true;
    if (fr_claimant_of(node)) {
        work->obstacle = node;
        return false;
    }
    node->notes = (fr_node_notes){.visit = work->visit, .number = (int)work->nodes.count};
    return FR_APPEND(work->nodes, node);
}

static bool add_target(fr_work *work, fr_node *node)
{
    if (!collect(work, node))
        return false;
    node->notes.is_target = true;
    return true;
}

/* An update can be made in place only after the earlier readers of the old version have run, so
 * collect those that are small. That is no use if something still holds the old version. */
static bool collect_earlier_readers(fr_work *work, const fr_node *update)
{
    const fr_node *memory = update->edges[0].source;
    if (memory->holders > 0)
        return true;
    for (const fr_edge *edge = memory->readers; edge; edge = edge->next) {
        fr_node *reader = edge->reader;
        if (reader->queue == work->queue && reader->sequence < update->sequence &&
            fr_is_cheaper_than_copy(reader, memory) && !fr_claimant_of(reader) &&
            !collect(work, reader))
            return false;
    }
    return true;
}

/* Collect every pending node that is needed by the work's nodes from number `first` on. */
static bool collect_sources(fr_work *work, int64_t first)
{
    for (int64_t i = first; i < work->nodes.count; i++) {
        const fr_node *node = work->nodes.items[i];
        for (int k = 0; k < node->edge_count; k++) {
            fr_node *source = node->edges[k].source;
            if (source && fr_node_is_pending(source) && !collect(work, source))
                return false;
        }
        if (node->updates && !collect_earlier_readers(work, node))
            return false;
    }
    return true;
}

/* Whether computing the node would take a routine that the work can do without. */
static bool awaits_other_routine(const fr_work *work, const fr_node *node)
{
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
        if (edge->source && edge->source->kind == FR_NODE_ROUTINE &&
            !is_collected(work, edge->source) && edge->source->notes.search != work->visit)
            return true;
    return false;
}

static bool search_readers(fr_work *work, const fr_node *node)
{
    for (const fr_edge *edge = node->readers; edge; edge = edge->next) {
        fr_node *reader = edge->reader;
        if (is_collected(work, reader) || reader->notes.search == work->visit ||
            awaits_other_routine(work, reader))
            continue;
        reader->notes.search = work->visit;
        if (!FR_APPEND(work->search, reader))
            return false;
    }
    return true;
}

/* Add as targets the final results, which no node reads yet, that are made from collected nodes.
 * After `t = exp(x); a = t + 1; b = t * 2`, reading `a` also computes `b`, so that `t` is computed
 * once. A result larger than every collected node is left out: it is more likely a broadcast that
 * is about to be reduced. */
static bool collect_final_results(fr_work *work)
{
    int64_t largest = 0;
    work->search.count = 0;
    for (int64_t i = 0; i < work->nodes.count; i++) {
        const fr_node *node = work->nodes.items[i];
        largest = node->is_reduction_input ? largest : fr_larger(largest, node->bytes);
        bool is_shared_work =
            fr_node_can_fuse(node) && !node->notes.is_target && node->origin_bytes > 0;
        if (is_shared_work && !search_readers(work, node))
            return false;
    }
    int64_t first = work->nodes.count;
    for (int64_t i = 0; i < work->search.count; i++) {
        fr_node *node = work->search.items[i];
        if (!node->readers && !node->is_reduction_input && node->bytes <= largest &&
            !add_target(work, node))
            return false;
        if (!search_readers(work, node))
            return false;
    }
    return collect_sources(work, first);
}

/* The pending list is in order already, so the collected nodes are picked out of it. */
static void sort_by_recording(fr_work *work)
{
    fr_node *node = work->nodes.items[0];
    for (int64_t i = 1; i < work->nodes.count; i++)
        if (work->nodes.items[i]->sequence > node->sequence)
            node = work->nodes.items[i];
    for (int left = work->pending_count; left > 0; node = node->older) {
        if (is_collected(work, node)) {
            node->notes.number = --left;
            work->nodes.items[left] = node;
        }
    }
}

/* Add the memory that the pending nodes read, and note who uses each node. */
static bool note_uses(fr_work *work)
{
    for (int i = 0; i < work->pending_count; i++) {
        fr_node *node = work->nodes.items[i];
        for (int k = 0; k < node->edge_count; k++) {
            fr_node *source = node->edges[k].source;
            if (!source)
                continue;
            if (!collect(work, source))
                return false;
            source->notes.readers++;
        }
        if (node->updates)
            node->edges[0].source->notes.writer = node;
    }
    for (int64_t i = 0; i < work->nodes.count; i++) {
        fr_node *node = work->nodes.items[i];
        node->notes.is_held = node->holders > 0 || node->notes.readers < node->reader_count;
        /* A node that the work does not read was collected as an earlier reader, to be stored. */
        node->notes.is_target |= node->notes.readers == 0;
    }
    return true;
}

static bool collect_for(fr_work *work, fr_node *const *targets, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (fr_node_is_pending(targets[i]) && targets[i]->queue == work->queue &&
            !add_target(work, targets[i]))
            return false;
    if (!collect_sources(work, 0) || !collect_final_results(work))
        return false;
    work->pending_count = (int)work->nodes.count;
    sort_by_recording(work);
    return note_uses(work);
}

fr_status fr_collect_work(fr_work *work, fr_node *const *targets, int64_t count, fr_error *error)
{
    static uint64_t visits;
    work->visit = ++visits;
    work->nodes.count = 0;
    work->obstacle = NULL;
    if (!collect_for(work, targets, count))
        return work->obstacle ? FR_OK : fr_fail_memory(error);
    FR_TRY(fr_describe_work(work, error));
    if (FR_IS_VERIFYING)
        fr_verify_work(work);
    return FR_OK;
}
