/* Computing a small node on the CPU with no plan: finding even a cached one takes longer than such
 * work does. The result has the bits that a kernel would give. */
#ifndef FR_RECORD_DIRECT_H
#define FR_RECORD_DIRECT_H

#include "record/record.h"

/* Whether an unpublished node can be computed so, and is small enough to gain by it. */
bool fr_suits_direct_run(const fr_node *node);

/* Turn such a node into memory, which the caller holds. It keeps its `place`. After a failure it is
 * still unpublished. */
fr_status fr_run_directly(fr_node *node, fr_error *error);

/* Run such a node, which is a scatter, on the memory that its edge 0 views. */
void fr_scatter_directly(const fr_node *node);

/* For the files that do so: going through the places of a view's leading axes, in C order. */
typedef struct fr_walk {
    int rank;
    const int64_t *shape;
    int64_t place[FR_MAX_RANK + 1];
} fr_walk;

static inline void fr_walk_start(fr_walk *walk, int rank, const int64_t *shape)
{
    walk->rank = rank;
    walk->shape = shape;
    for (int axis = 0; axis < rank; axis++)
        walk->place[axis] = 0;
}

/* False after the last place. */
static inline bool fr_walk_next(fr_walk *walk)
{
    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        if (++walk->place[axis] < walk->shape[axis])
            return true;
        walk->place[axis] = 0;
    }
    return false;
}

static inline int64_t fr_walk_offset(const fr_walk *walk, const int64_t *strides)
{
    int64_t offset = 0;
    for (int axis = 0; axis < walk->rank; axis++)
        offset += walk->place[axis] * strides[axis];
    return offset;
}

/* The first element that an edge views of a node in host memory. */
static inline char *fr_edge_address(const fr_edge *edge)
{
    return (char *)edge->source->block->handle +
           edge->view.offset * (int64_t)fr_dtype_size(edge->view.dtype);
}

#endif
