/* Work: the pending nodes that one evaluation runs, and the memory that they read. exec/ collects
 * it, and the planner's passes turn it into a plan.
 *
 * The work's key holds everything that a plan depends on, and its arguments hold the rest:
 * constants and the offsets of views. So in a loop such as `y[i] = x[i] * i`, one cached plan
 * serves every `i`.
 *
 * A view's offset is split in two. Its anchor is the offset of the first view of the same memory
 * that it overlaps, or else its own offset; the anchor is an argument. The distance from the anchor
 * is in the key, because a kernel shares loads between overlapping views such as x[1:] and x[:-1].
 *
 * Collecting leaves notes on the nodes and edges (fr_node_notes and fr_edge in graph/node.h). They
 * hold only until the call is suspended, as other work may take in the same memory. */
#ifndef FR_FUSE_WORK_H
#define FR_FUSE_WORK_H

#include "core/list.h"
#include "graph/node.h"

enum {
    FR_NO_ARGUMENT = -1,
    FR_VECTOR_BYTES = 16 /* on a GPU, the key holds each offset modulo this, for aligned loads */
};

typedef FR_LIST(fr_node *) fr_node_list;
typedef FR_LIST(int64_t) fr_word_list;

typedef struct fr_work {
    fr_queue *queue;
    uint64_t visit;     /* marks its nodes: see fr_node_notes */
    fr_node_list nodes; /* the pending nodes in order of recording, then the memory nodes */
    int pending_count;
    fr_word_list key;
    fr_word_list arguments;
    fr_node_list search; /* for collecting */
    fr_node *obstacle;   /* a node that it needs, but that another evaluation has claimed */
} fr_work;

/* `memory` is about to be updated, and the pending `reader` needs its old elements. Whether to
 * store the reader first and update in place, rather than copy the memory. */
static inline bool fr_is_cheaper_than_copy(const fr_node *reader, const fr_node *memory)
{
    return reader->bytes <= memory->bytes / 4;
}

/* Whether a write covers most of a large array. If it cannot be made in place, only the gaps around
 * it are copied, so its plan depends on its offset. */
static inline bool fr_covers_most(const fr_node *update)
{
    return update->kind == FR_NODE_WRITE && update->bytes >= 1 << 18 &&
           fr_view_bytes(&update->place) > update->bytes / 4 * 3;
}

#endif
