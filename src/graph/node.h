/* Nodes: the versions of storages. A node is either memory, or a pending operation on other nodes.
 *
 * A node's elements never change: a write to an array makes a new node, and earlier readers keep
 * the old one. When a pending node has been computed and stored, it turns into memory. A node lives
 * while it has a holder, such as a storage, or a reader, which is a pending node with an edge to
 * it. */
#ifndef FR_GRAPH_NODE_H
#define FR_GRAPH_NODE_H

#include "algorithms/routine.h"
#include "core/interval.h"
#include "core/scalar.h"
#include "device/allocator.h"
#include "graph/view.h"

typedef struct fr_node fr_node;

/* What a node computes. Its edges have the node's own shape, unless the kind says otherwise. */
typedef enum fr_node_kind {
    FR_NODE_MEMORY,  /* nothing: its elements are in `block` */
    FR_NODE_COUNT,   /* 0, 1, 2, ... */
    FR_NODE_APPLY,   /* op(edges...), element by element */
    FR_NODE_CONVERT, /* its edge as the node's dtype: a cast, a copy, or for a constant a fill */
    FR_NODE_REDUCE,  /* its edge has one more axis at the end, which is reduced with `op` */
    FR_NODE_CONCAT,  /* its edges end to end along `axis` */
    FR_NODE_GATHER,  /* edge 0 has an extra axis for each further edge, whose elements index it */
    FR_NODE_WRITE,   /* all of edge 0's source, but with edge 1 in the part that edge 0 views */
    FR_NODE_PRODUCT, /* the matrix product of its two edges, which keep their axes of length 1 */
    FR_NODE_ROUTINE  /* `routine` on edges of any shape; with `updates`, edge 0 is as for a write */
} fr_node_kind;

/* How the lanes of a kernel go through a reduced axis. */
typedef enum fr_sweep {
    FR_SWEEP_SHORT,  /* each lane reduces its own few elements, wherever the result is used */
    FR_SWEEP_COLUMN, /* each lane reduces its own column, which is too long to do twice */
    FR_SWEEP_ROW     /* the lanes share one row, and then combine their partial results */
} fr_sweep;

/* All that decides the order in which a reduction combines its elements. It is chosen when the node
 * is recorded, so a sum has the same bits whatever is later fused with it. */
typedef struct fr_reduction_order {
    fr_sweep sweep;
    int row_threads; /* on a GPU, how many threads share a row */
    int64_t chunk;   /* if not 0, each chunk this long has its own result, along the first axis */
} fr_reduction_order;

/* What a node reads: a view of another node, or a constant. */
typedef struct fr_edge {
    fr_node *source; /* NULL for a constant */
    fr_view view;    /* into the source's memory, whether or not that exists yet */
    fr_scalar constant;
    fr_node *reader;                 /* the node that this edge belongs to */
    struct fr_edge *next, *previous; /* in the list source->readers */

    /* The rest are notes for the planner, which hold while the reader is in collected work. */

    /* The place among the work's arguments of the constant, or of the view's anchor (fuse/work.h).
     * FR_NO_ARGUMENT if the source may be fused, since the whole offset is then in the key. */
    int argument;
    bool meets_write;             /* the view may overlap what the source's `writer` writes */
    struct fr_edge *earlier_view; /* in the list that starts at the source's `latest_view` */
} fr_edge;

/* Notes for the planner, which hold while the node is in collected work (fuse/work.h). */
typedef struct fr_node_notes {
    uint64_t visit;       /* the last collection that took the node */
    uint64_t search;      /* the last collection whose search for final results reached the node */
    int number;           /* its place in the work's nodes */
    int64_t readers;      /* how many edges of the work read it */
    bool is_target;       /* it must end up in memory */
    bool is_held;         /* a holder, or a reader outside the work, needs it afterwards */
    fr_node *writer;      /* the last node of the work that updates it, or NULL */
    fr_edge *latest_view; /* its distinct views in the work, newest first, for finding anchors */
} fr_node_notes;

/* The result of nonzero() for one view of a node, kept so that a mask that is used again is not
 * searched again. */
typedef struct fr_mask_note {
    fr_node *positions; /* held by the note; NULL if no element or all are true */
    int64_t count;      /* of the true elements */
    fr_view view;
    int64_t extents[]; /* the view's shape, then its strides */
} fr_mask_note;

struct fr_node {
    fr_node_kind kind;
    fr_memory_kind memory;
    bool on_host;            /* its device is the native CPU */
    bool was_computed;       /* a kernel has computed it without storing it */
    bool is_reduction_input; /* only a reduction will read it, and it may be too large to store */
    bool is_due;             /* it touches exported memory, so it must run at the call */
    bool has_range;
    bool updates;  /* it is a new version of edge 0's source, which differs only within `place` */
    int64_t bytes; /* of all its memory */
    int64_t holders;
    int64_t reader_count;
    fr_edge *readers;
    fr_block *block;         /* once it is memory */
    fr_node *lender;         /* if not NULL, it is held, and `block` stays its own */
    fr_interval range;       /* with `has_range`: bounds on its integer elements */
    fr_mask_note *mask_note; /* from malloc, or NULL */
    size_t record_size;      /* of this struct, with the edges and lists that follow it */
    fr_node_notes notes;

    /* The elements that the operation computes, as a view of the node's memory. That is all of the
     * memory, in C order, except in a routine or an update. Of a memory node, only the dtype is
     * set. */
    fr_view place;

    /* The rest is set only while the node is pending. */
    fr_queue *queue;
    fr_op op;
    int edge_count;
    bool is_blocked; /* for exec/bounds.c */
    int mark;        /* in a profile: the mark of the call that recorded the node */
    fr_edge *edges;
    int64_t origin_bytes;   /* of the largest stored node that it is made from; 0 if none */
    uint64_t sequence;      /* larger for nodes that were recorded later */
    fr_node *older, *newer; /* in fr_pending */
    union {
        int axis;         /* of a concatenation */
        unsigned options; /* of a product: FR_GEMM_ flags */
        struct {
            fr_reduction_order order;
            bool finds; /* the result is the index of the first extreme, as in argmax */
        };
        struct {
            const fr_routine *routine;
            int64_t parameters[FR_ROUTINE_PARAMETERS];
        };
    };
};

/* The memory that has no holder, and is alive only because pending nodes read it. exec/bounds.c
 * limits it. */
typedef struct fr_kept_memory {
    int64_t bytes;
    int64_t largest;      /* the largest such block since `bytes` was last 0 */
    int64_t result_bytes; /* what held pending nodes will take, each up to its origin_bytes */
} fr_kept_memory;

/* All pending nodes, in the order of recording, which puts each after its sources. */
typedef struct fr_pending_list {
    fr_node *newest;
    uint64_t rolling_hash;  /* of the nodes recorded so far: see fr_roll_hash */
    fr_kept_memory kept[2]; /* indexed by `on_host` */
} fr_pending_list;

extern fr_pending_list fr_pending;

/* A memory node with one holder. Takes over `block` even on failure. NULL if out of memory. */
fr_node *fr_node_of_block(fr_block *block, fr_dtype dtype, int64_t bytes);

/* A memory node with one holder, over the block that `lender` keeps. NULL if out of memory. */
fr_node *fr_node_borrowing(fr_node *lender);

/* An unpublished node, which is not yet part of the graph. It has `rank` axes, and each of its
 * edges has room for `edge_rank`. The caller fills in `place`, `bytes`, the operation and the
 * edges' sources and views, and then publishes or discards the node. NULL if out of memory. */
fr_node *fr_node_new(fr_node_kind kind, fr_queue *queue, fr_memory_kind memory, int rank,
                     int edge_count, int edge_rank);

/* Free an unpublished node. */
void fr_node_discard(fr_node *node);

/* Add an unpublished node to the graph, as the newest pending node and a reader of its sources. The
 * caller becomes its one holder. */
void fr_node_publish(fr_node *node);

/* Instead of publishing a node, turn it into memory, which takes over `block`. The caller becomes
 * its one holder. */
void fr_node_settle(fr_node *node, fr_block *block);

void fr_node_hold(fr_node *node);

/* Drop one holder. A node with no holders or readers is freed, and so are the sources that only it
 * was reading. */
void fr_node_release(fr_node *node);

/* Drop the node's range and mask note. Call it before the node's memory is changed directly, as by
 * a small write or an export. */
void fr_node_forget(fr_node *node);

/* Turn a pending node into memory, which takes over `block`. Frees the sources that only this node
 * was reading. */
void fr_node_complete(fr_node *node, fr_block *block);

static inline bool fr_node_is_pending(const fr_node *node)
{
    return node->kind != FR_NODE_MEMORY;
}

/* Whether a kernel can compute the node's elements where it needs them, instead of loading them. */
static inline bool fr_node_can_fuse(const fr_node *node)
{
    return fr_node_is_pending(node) && node->kind != FR_NODE_ROUTINE && !node->updates;
}

/* Whether each element takes a long loop, so that none should ever be computed twice. */
static inline bool fr_node_is_long(const fr_node *node)
{
    return node->kind == FR_NODE_PRODUCT ||
           (node->kind == FR_NODE_REDUCE && node->order.sweep != FR_SWEEP_SHORT);
}

/* Whether the node is, or updates, a caller's buffer that is not known to be aligned. */
bool fr_node_may_be_unaligned(const fr_node *node);

/* Whether the node is pending and all its elements are one constant, as from zeros(). */
static inline bool fr_node_is_fill(const fr_node *node)
{
    return node->kind == FR_NODE_CONVERT && !node->edges[0].source;
}

/* Extend a rolling hash of a sequence of nodes by one node. The result depends only on the kinds,
 * operations, dtypes and sizes of the last few nodes, so it repeats with each iteration of a loop
 * in the program. Cutting at its minimum (content-defined chunking) cuts every iteration alike, and
 * so lets plans and kernels be reused. */
uint64_t fr_roll_hash(uint64_t hash, const fr_node *node);

#endif
