/* Sorting and searching. NaN comes last, in either direction. */
#ifndef FERRULE_SORTING_H
#define FERRULE_SORTING_H

#include "ferrule/array.h"

typedef enum fr_direction {
    FR_ASCENDING,
    FR_DESCENDING
} fr_direction;

/* Both are stable in either direction. `axis` may be FR_FLATTENED. */
FR_API fr_array *fr_sort(fr_scope *scope, const fr_array *array, int axis, fr_direction direction);
FR_API fr_array *fr_argsort(fr_scope *scope, const fr_array *array, int axis,
                            fr_direction direction);

/* NumPy's partition and argpartition: the elements at `places` along the axis are those of an
 * ascending sort, with none greater before them and none less after. Places may count back. */
FR_API fr_array *fr_partial_sort(fr_scope *scope, const fr_array *array, int axis, fr_dims places);
FR_API fr_array *fr_partial_argsort(fr_scope *scope, const fr_array *array, int axis,
                                    fr_dims places);

typedef enum fr_side {
    FR_SIDE_LEFT,
    FR_SIDE_RIGHT
} fr_side;

/* Where each of `values` would go in the ascending 1-d array `sorted`: before its equals, or after.
 */
FR_API fr_array *fr_searchsorted(fr_scope *scope, const fr_array *sorted, const fr_array *values,
                                 fr_side side);

/* Likewise in the order that `sorter`, as from fr_argsort, gives to the elements of `row`. */
FR_API fr_array *fr_searchsorted_by(fr_scope *scope, const fr_array *row, const fr_array *sorter,
                                    const fr_array *values, fr_side side);

/* Flags of fr_unique. Each of the first three asks for one more result, of int64. */
enum {
    FR_UNIQUE_INDICES = 1,  /* where each distinct element first occurs in the flattened array */
    FR_UNIQUE_INVERSE = 2,  /* for each element of the array, which of them it is */
    FR_UNIQUE_COUNTS = 4,   /* how often each occurs */
    FR_UNIQUE_EQUAL_NAN = 8 /* all NaNs count as one */
};

/* Set results[0] to the distinct elements, rising, and those after it to what the flags ask for, in
 * their order. This waits for their number. */
FR_API fr_status fr_unique(fr_scope *scope, const fr_array *array, unsigned flags,
                           fr_array **results);

/* Where `array` equals one of the `candidates`. */
FR_API fr_array *fr_isin(fr_scope *scope, const fr_array *array, const fr_array *candidates);

#endif
