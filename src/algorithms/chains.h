/* Scalar loops in which each step waits for the one before, for the commonest operations. Others go
 * through host/loops.h an element at a time. Strides count elements. */
#ifndef FR_ALGORITHMS_CHAINS_H
#define FR_ALGORITHMS_CHAINS_H

#include "ferrule/types.h"

typedef struct fr_chain_loops {
    /* out[i] = op(*carry, the fold of in[0] to in[i]), or only that fold if `carry` is NULL.
     * Requires count > 0. */
    void (*scan)(fr_op op, void *out, const void *in, int64_t stride, int64_t count,
                 const void *carry);

    /* *out = the fold of in[0] to in[count - 1], in that order. Requires count > 0. */
    void (*fold)(fr_op op, void *out, const void *in, int64_t stride, int64_t count);

    /* target[indices[i]] = op(target[indices[i]], values[i]) for rising i, but where the index is
     * negative. */
    void (*fold_at)(fr_op op, void *target, int64_t target_stride, const int64_t *indices,
                    const void *values, int64_t value_stride, int64_t count);
} fr_chain_loops;

/* NULL if there are none for `op` in `dtype`. */
const fr_chain_loops *fr_chain_loops_for(fr_op op, fr_dtype dtype);

#endif
