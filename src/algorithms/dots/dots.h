/* Many short sums of products on the CPU, such as a stack of small matrices times vectors. A fused
 * kernel gives the same bits, but the interpreter has only short rows of it to work on, and so is
 * slow until the kernel is compiled. */
#ifndef FR_ALGORITHMS_DOTS_DOTS_H
#define FR_ALGORITHMS_DOTS_DOTS_H

#include "algorithms/routine.h"

/* Result:   C-contiguous, float32 or float64, of rank 1 or more.
 * Operands: two of that dtype with any strides, and its shape with one more axis, which is summed.
 * No parameters. */
extern const fr_routine fr_dots_routine;

#endif
