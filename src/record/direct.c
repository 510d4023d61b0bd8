#include "record/direct.h"

#include "algorithms/versions.h"
#include "core/error.h"
#include "exec/run.h"
#include "host/long_work.h"
#include "record/direct_fold.h"
#include "record/immediate.h"

#include <string.h>

static bool has_edges_in_memory(const fr_node *node)
{
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
        if (!edge->source || fr_node_is_pending(edge->source))
            return false;
    return true;
}

/* A scatter's work does not grow with its target. */
static bool has_small_operands(const fr_node *node)
{
    for (int k = node->updates; k < node->edge_count; k++)
        if (!fr_is_small(node->queue, fr_view_count(&node->edges[k].view)))
            return false;
    return node->updates || fr_is_small(node->queue, fr_view_count(&node->place));
}

/* Whether the host's version can be called as it is: see algorithms/host.h. */
static bool is_plain_scatter(const fr_node *node)
{
    for (int k = 1; k < node->edge_count; k++)
        if (node->edges[k].source == node->edges[0].source)
            return false;
    const fr_versions *versions = node->routine->versions;
    return versions->is_scatter && !versions->host_workspace &&
           fr_view_count(&node->edges[1].view) > 0;
}

bool fr_suits_direct_run(const fr_node *node)
{
    if (!node->on_host || node->is_reduction_input || !has_edges_in_memory(node))
        return false;
    switch (node->kind) {
    case FR_NODE_REDUCE:
        return fr_suits_direct_fold(node);
    case FR_NODE_ROUTINE: /* the others compile or look for something, which a plan remembers */
        return node->routine->versions && has_small_operands(node) &&
               (!node->updates || is_plain_scatter(node));
    case FR_NODE_COUNT:
    case FR_NODE_GATHER:
        return fr_is_small_and_ready(node);
    default:
        return false;
    }
}

static void count_up(int64_t *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = i;
}

/* ---- Gathers ---- */

static inline void pick_sized(char *to, const char *table, const int64_t *offsets, int64_t size,
                              int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, table + offsets[i] * size, (size_t)size);
}

/* With a constant size, each copy is one move. */
static void pick(char *to, const char *table, const int64_t *offsets, int64_t size, int64_t count)
{
    switch (size) {
    case 1:
        return pick_sized(to, table, offsets, 1, count);
    case 2:
        return pick_sized(to, table, offsets, 2, count);
    case 4:
        return pick_sized(to, table, offsets, 4, count);
    case 8:
        return pick_sized(to, table, offsets, 8, count);
    default:
        return pick_sized(to, table, offsets, 16, count);
    }
}

static int64_t last_stride(const fr_node *node, int edge)
{
    return node->place.rank > 0 ? node->edges[edge].view.strides[node->place.rank - 1] : 0;
}

/* The offsets in the source of the `count` elements of one row of a gather. */
static const int64_t *offsets_of_row(const fr_node *node, const fr_walk *row, int64_t count)
{
    static int64_t offsets[FR_LARGEST_IMMEDIATE]; /* the engine lock guards it */
    const int64_t *steps = node->edges[0].view.strides + node->place.rank - 1;
    for (int k = 1; k < node->edge_count; k++) {
        const fr_edge *edge = &node->edges[k];
        const int64_t *indices =
            (const int64_t *)fr_edge_address(edge) + fr_walk_offset(row, edge->view.strides);
        int64_t stride = last_stride(node, k), step = steps[k], own = last_stride(node, 0);
        if (node->edge_count == 2 && stride == 1 && step == 1 && own == 0)
            return indices;
        for (int64_t i = 0; i < count; i++)
            offsets[i] = (k == 1 ? i * own : offsets[i]) + indices[i * stride] * step;
    }
    return offsets;
}

static void gather(const fr_node *node, char *to)
{
    int rank = node->place.rank;
    int64_t size = (int64_t)fr_dtype_size(node->place.dtype);
    int64_t length = rank > 0 ? node->place.shape[rank - 1] : 1;
    bool takes_whole_rows = true;
    for (int k = 1; k < node->edge_count; k++)
        takes_whole_rows &= last_stride(node, k) == 0;
    const fr_edge *source = &node->edges[0];
    fr_walk row;
    fr_walk_start(&row, rank > 0 ? rank - 1 : 0, node->place.shape);
    do {
        const char *table =
            fr_edge_address(source) + fr_walk_offset(&row, source->view.strides) * size;
        if (takes_whole_rows)
            fr_copy_strided(to, 1, table + *offsets_of_row(node, &row, 1) * size,
                            last_stride(node, 0), (size_t)size, length);
        else
            pick(to, table, offsets_of_row(node, &row, length), size, length);
        to += length * size;
    } while (fr_walk_next(&row));
}

/* ---- Routines ---- */

static fr_routine_call call_of(const fr_node *node, fr_operand *operands, void *result)
{
    fr_routine_call call = fr_routine_call_of(node, operands);
    for (int k = 0; k < call.operand_count; k++)
        operands[k].buffer = (fr_buffer){fr_edge_address(&node->edges[k + node->updates])};
    call.result.buffer = (fr_buffer){result};
    return call;
}

static fr_status run_routine(const fr_node *node, void *result, fr_error *error)
{
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = call_of(node, operands, result);
    fr_workspace_sizes sizes = {{0}};
    if (node->routine->prepare)
        FR_TRY(node->routine->prepare(&call, &sizes, error));
    fr_block *workspace = NULL;
    if (sizes.bytes[0] > 0)
        FR_TRY(fr_block_allocate(node->queue, FR_MEMORY_DEVICE, sizes.bytes[0], &workspace, error));
    call.workspace = &(fr_buffer){workspace ? workspace->handle : NULL};
    call.progress = &(fr_progress){0};
    fr_status status = node->routine->run(&call, error);
    if (workspace)
        fr_block_free(workspace);
    return status;
}

void fr_scatter_directly(const fr_node *node)
{
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = call_of(node, operands, fr_edge_address(&node->edges[0]));
    fr_node_forget(node->edges[0].source);
    node->routine->versions->host(&call);
}

fr_status fr_run_directly(fr_node *node, fr_error *error)
{
    fr_block *block;
    FR_TRY(fr_block_allocate(node->queue, node->memory, (size_t)node->bytes, &block, error));
    if (node->kind == FR_NODE_COUNT) {
        count_up(block->handle, fr_view_count(&node->place));
    } else if (node->kind == FR_NODE_GATHER) {
        gather(node, block->handle);
    } else if (node->kind == FR_NODE_REDUCE) {
        fr_fold_directly(node, block->handle);
    } else if (run_routine(node, block->handle, error) != FR_OK) {
        fr_block_free(block);
        return error->status;
    }
    fr_node_settle(node, block);
    return FR_OK;
}
