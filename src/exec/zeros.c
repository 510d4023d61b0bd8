#include "exec/zeros.h"

#include "core/error.h"

enum {
    LEAST_FRESH_BYTES = 1 << 20,
    /* Filling idle memory is quicker than touching new pages. So that is done if there is any,
     * unless the array is this large and the work writes only a small share of it. */
    LEAST_SPARSE_BYTES = 32 << 20,
    SPARSE_SHARE = 8
};

static bool is_zeros_to_store(const fr_node *node)
{
    if (node->bytes < LEAST_FRESH_BYTES || !fr_node_is_fill(node))
        return false;
    const int64_t *words = node->edges[0].constant.words;
    bool is_only_updated = node->notes.writer && !node->notes.is_held && node->notes.readers == 1;
    return words[0] == 0 && words[1] == 0 && (node->notes.is_target || is_only_updated);
}

static bool is_sparse(const fr_node *zeros)
{
    int64_t written = 0;
    for (const fr_node *update = zeros->notes.writer; update; update = update->notes.writer)
        written += fr_view_bytes(&update->edges[update->edge_count - 1].view); /* the values */
    return zeros->bytes >= LEAST_SPARSE_BYTES && written < zeros->bytes / SPARSE_SHARE;
}

fr_status fr_store_zeros_in_fresh_pages(const fr_work *work, bool *has_changed, fr_error *error)
{
    *has_changed = false;
    for (int i = 0; i < work->pending_count && work->queue->device->is_host; i++) {
        fr_node *node = work->nodes.items[i];
        if (!is_zeros_to_store(node) ||
            (!is_sparse(node) && fr_has_idle_block(work->queue, node->memory, node->bytes)))
            continue;
        fr_block *block;
        FR_TRY(fr_block_of_zeros(work->queue, node->memory, node->bytes, &block, error));
        fr_node_complete(node, block);
        *has_changed = true;
    }
    return FR_OK;
}
