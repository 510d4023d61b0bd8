/* Routines that find the interval of each element among rising knots or edges, and use it at once.
 * Neither has parameters. */
#ifndef FR_ALGORITHMS_BINS_BINS_H
#define FR_ALGORITHMS_BINS_BINS_H

#include "algorithms/routine.h"

/* Its operands, all C-contiguous and of the result's dtype, which is float32 or float64. */
enum {
    FR_INTERP_POINTS,  /* of the result's shape */
    FR_INTERP_KNOTS,   /* a row that is not empty */
    FR_INTERP_HEIGHTS, /* as many */
    FR_INTERP_LEFT,    /* one element each: the heights beyond the ends */
    FR_INTERP_RIGHT,
    FR_INTERP_OPERANDS
};

/* The height at each point of the broken line through the knots. */
extern const fr_routine fr_interp_routine;

enum {
    FR_MOST_HISTOGRAM_AXES = 3
};

/* Result:   C-contiguous, with an axis for each coordinate, and an element for each bin. It holds
 *           int64 counts, or float64 sums of weights.
 * Operands: for each axis, a row of coordinates with any stride, then a contiguous row of edges,
 * one more than the bins. The last bin includes its upper edge. There is at least one sample.
 *
 * The CPU takes any real dtypes, which it compares as doubles, and a row of weights as a last
 * operand. A GPU takes one dtype for all, no weights, and fewer than 2^31 samples and bins. */
extern const fr_routine fr_histogram_routine;

#endif
