/* Folding each of several segments of an axis: NumPy's ufunc.reduceat. */
#ifndef FR_ALGORITHMS_SCAN_SEGMENTS_H
#define FR_ALGORITHMS_SCAN_SEGMENTS_H

#include "algorithms/scan/scan.h"

/* Its parameters are those of a scan.
 *
 * Operand 0: the elements, C-contiguous.
 * Operand 1: a contiguous row of int64 places along the axis. A segment runs from each up to the
 *            next, or to the end of the axis, and has at least its first element.
 * Result:    C-contiguous, of the elements' dtype, with an element along the axis for each segment.
 *
 * Where a scan may regroup, a long segment is folded as a tree. */
extern const fr_routine fr_segments_routine;

#endif
