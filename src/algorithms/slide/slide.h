/* The correlation of two rows, on the CPU. Other devices compose it of products and sums. */
#ifndef FR_ALGORITHMS_SLIDE_SLIDE_H
#define FR_ALGORITHMS_SLIDE_SLIDE_H

#include "algorithms/routine.h"

/* Parameters. */
enum {
    FR_SLIDE_SHIFT /* the element of the signal, perhaps before its start, under result 0's tap 0 */
};

/* Operand 0: the signal, a contiguous row of float32, float64 or int64.
 * Operand 1: the weights, a row of that dtype with any stride.
 * Result:    a contiguous row of that dtype, with the sums of host/sliding_sums.h. */
extern const fr_routine fr_slide_routine;

#endif
