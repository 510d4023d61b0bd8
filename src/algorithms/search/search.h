/* Finding positions: of true elements, and of values in a sorted array. */
#ifndef FR_ALGORITHMS_SEARCH_SEARCH_H
#define FR_ALGORITHMS_SEARCH_SEARCH_H

#include "algorithms/routine.h"

/* Operand: bool, C-contiguous, of any shape.
 * Result:  int64, contiguous, with one element for each true one: its flat position, rising.
 * No parameters. */
extern const fr_routine fr_nonzero_routine;

/* Parameters. */
enum {
    FR_SEARCH_RIGHT /* 0 counts the elements before each value; 1 also those equal to it */
};

/* Operand 0: contiguous, of rank 1, ascending in the order of algorithms/sort/sort.h.
 * Operand 1: the values to look for, C-contiguous, of the same dtype and any shape.
 * Result:    int64, C-contiguous, of the values' shape: where each would be inserted. */
extern const fr_routine fr_searchsorted_routine;

/* Likewise, on the native CPU, for few values. Operand 0 may have any stride, and a dtype that is
 * converted to that of the values. An operand 2, of integers, lists its places in rising order. */
extern const fr_routine fr_probe_routine;

#endif
