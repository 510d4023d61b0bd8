/* Repeating each row its own number of times, on the native CPU. */
#ifndef FR_ALGORITHMS_REPEAT_REPEAT_H
#define FR_ALGORITHMS_REPEAT_REPEAT_H

#include "algorithms/routine.h"

/* Operand 0: C-contiguous, of shape (sets, rows, width).
 * Operand 1: int64, contiguous, with the running total of the repeats for each row.
 * Result:    C-contiguous, of shape (sets, the last total, width).
 * No parameters. */
extern const fr_routine fr_repeat_routine;

#endif
