/* argmax and argmin along the rows of a stored matrix, on the CPU. A fused kernel has to carry
 * positions through every row; this stops at the first match. */
#ifndef FR_ALGORITHMS_SEARCH_EXTREMES_H
#define FR_ALGORITHMS_SEARCH_EXTREMES_H

#include "algorithms/routine.h"

enum {
    FR_EXTREMES_OP /* FR_OP_MAXIMUM or FR_OP_MINIMUM */
};

/* Result:  int64, contiguous, of shape (rows).
 * Operand: C-contiguous, of shape (rows, length), in a dtype that fr_place_of_extreme takes. */
extern const fr_routine fr_extremes_routine;

#endif
