/* Writing to the rows that an array of indices names. */
#ifndef FR_ALGORITHMS_SCATTER_SCATTER_H
#define FR_ALGORITHMS_SCATTER_SCATTER_H

#include "algorithms/routine.h"

/* These routines change their result in place, so they are recorded with fr_record_routine_into.
 *
 * Result:    the target, of shape (places, width) and any strides. Its rows may overlap, so long as
 *            those that the indices name do not: any view can be reached through one of shape
 *            (its span in memory, 1) and indices that are offsets.
 * Operand 0: the indices, int64, contiguous, of shape (count). Each is in [-1, places).
 *            One of -1 writes nothing.
 * Operand 1: the values, of the target's dtype, shape (count, width) and any strides, 0 too. */

/* target[indices[i]] = values[i]. Of equal indices, the last wins. No parameters. */
extern const fr_routine fr_scatter_routine;

/* Parameters. */
enum {
    FR_SCATTER_OP /* a binary fr_op that computes in the target's dtype and gives that dtype */
};

/* target[indices[i]] = op(target[indices[i]], values[i]) for rising i, as NumPy's ufunc.at. A
 * device may regroup the values of one index where a scan would, and always does so in the same
 * way. */
extern const fr_routine fr_scatter_fold_routine;

/* Likewise in order for any `op`, of one operand or two, that computes in the values' dtype. Each
 * element is converted to that, and each result back. Only the host has it. */
extern const fr_routine fr_scatter_apply_routine;

#endif
