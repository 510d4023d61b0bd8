/* Indexing and assignment, with all of NumPy's rules.
 *
 * Indices are checked at the call. That waits for an index array unless its range is known, as it
 * is for one from the host, fr_arange, fr_argmax, fr_argsort or fr_nonzero, or one checked before.
 */
#ifndef FERRULE_INDEXING_H
#define FERRULE_INDEXING_H

#include "ferrule/array.h"

typedef enum fr_subscript_kind {
    FR_SUBSCRIPT_INTEGER, /* `start` */
    FR_SUBSCRIPT_SLICE,   /* the bounds are clipped as Python's are */
    FR_SUBSCRIPT_NEWAXIS,
    FR_SUBSCRIPT_ELLIPSIS,
    FR_SUBSCRIPT_ARRAY /* of integers or of bools */
} fr_subscript_kind;

/* One item between the brackets of x[...]. */
typedef struct fr_subscript {
    fr_subscript_kind kind;
    int64_t start, stop, step;
    const fr_array *array;
} fr_subscript;

/* Bounds beyond either end: x[2:] is FR_SLICE(2, FR_END, 1), x[::-1] FR_SLICE(FR_END, FR_BEGIN,
 * -1). */
#define FR_BEGIN INT64_MIN
#define FR_END INT64_MAX

#define FR_AT(index) FR_LITERAL(fr_subscript, FR_SUBSCRIPT_INTEGER, index, 0, 0, NULL)
#define FR_SLICE(start, stop, step)                                                                \
    FR_LITERAL(fr_subscript, FR_SUBSCRIPT_SLICE, start, stop, step, NULL)
#define FR_WHOLE FR_SLICE(FR_BEGIN, FR_END, 1)
#define FR_NEWAXIS FR_LITERAL(fr_subscript, FR_SUBSCRIPT_NEWAXIS, 0, 0, 0, NULL)
#define FR_ELLIPSIS FR_LITERAL(fr_subscript, FR_SUBSCRIPT_ELLIPSIS, 0, 0, 0, NULL)
#define FR_BY(array) FR_LITERAL(fr_subscript, FR_SUBSCRIPT_ARRAY, 0, 0, 0, array)

/* In C, both arguments at once: fr_index(scope, x, FR_SUBSCRIPTS(FR_AT(0), FR_WHOLE)). */
#define FR_SUBSCRIPTS(...)                                                                         \
    (const fr_subscript[]){__VA_ARGS__},                                                           \
        (int)(sizeof((fr_subscript[]){__VA_ARGS__}) / sizeof(fr_subscript))

/* array[subscripts]: a value if there is an integer for each axis, a copy if there is an array
 * among them, and otherwise a view. */
FR_API fr_array *fr_index(fr_scope *scope, const fr_array *array, const fr_subscript *subscripts,
                          int count);

/* Copy the element at `place`, which has an index for each axis, to `to`. This is quicker than
 * indexing and then reading. */
FR_API fr_status fr_element_to_host(fr_scope *scope, const fr_array *array, fr_dims place,
                                    void *to);

/* target[place] = number, which is likewise quicker than by subscripts. */
FR_API fr_status fr_assign_element(fr_scope *scope, const fr_array *target, fr_dims place,
                                   const fr_number *number);

/* target[subscripts] = value, which is broadcast and converted, and may overlap the target. Of
 * duplicate indices the last wins. On failure nothing is written. */
FR_API fr_status fr_assign_at(fr_scope *scope, const fr_array *target,
                              const fr_subscript *subscripts, int count, const fr_array *value);

/* Likewise, without the cost of making the number an array. */
FR_API fr_status fr_assign_number_at(fr_scope *scope, const fr_array *target,
                                     const fr_subscript *subscripts, int count,
                                     const fr_number *number);

/* NumPy's ufunc.at: target[i] = op(target[i], value) for each i that the subscripts select, as
 * often as they do. `value` is first converted to the target's dtype, in which `op` must compute.
 * A device always combines the values of one element in the same order. */
FR_API fr_status fr_update_at(fr_scope *scope, fr_op op, const fr_array *target,
                              const fr_subscript *subscripts, int count, const fr_array *value);

/* Likewise with NumPy's promotion, and each result converted to the target's dtype. `value` is NULL
 * for an operation of one operand. Where that is so, or a conversion is needed, the host does the
 * work, on copies if the target is on another device. */
FR_API fr_status fr_apply_at(fr_scope *scope, fr_op op, const fr_array *target,
                             const fr_subscript *subscripts, int count, const fr_array *value);

/* target[...] = value. */
FR_API fr_status fr_assign(fr_scope *scope, const fr_array *target, const fr_array *value);

/* In these three, `values` are taken in C order and repeat as needed. With none, nothing is
 * written. */

/* target.flat[subscript] = values: NumPy's `put` with indices, and its `place` with a mask. */
FR_API fr_status fr_assign_flat(fr_scope *scope, const fr_array *target,
                                const fr_subscript *subscript, const fr_array *values);

/* Where `mask`, which has the target's size, is not 0, write the value at the same place. */
FR_API fr_status fr_put_mask(fr_scope *scope, const fr_array *target, const fr_array *mask,
                             const fr_array *values);

/* Write to target[i, i, ...]. More than two axes must have one extent. */
FR_API fr_status fr_fill_diagonal(fr_scope *scope, const fr_array *target, const fr_array *values);

/* The square matrix with `values` on a diagonal, which counts up from the main one. */
FR_API fr_array *fr_diagonal_matrix(fr_scope *scope, const fr_array *values, int64_t diagonal);

/* In these three, an index that is negative or too large is FR_ERROR_VALUE. */

/* The places in C order of the points that have a coordinate for each axis of `shape`. */
FR_API fr_array *fr_ravel_indices(fr_scope *scope, const fr_array *const *coordinates,
                                  fr_dims shape);

/* The inverse, which sets coordinates[k] for each axis k of `shape`. */
FR_API fr_status fr_unravel_indices(fr_scope *scope, const fr_array *indices, fr_dims shape,
                                    fr_array **coordinates);

/* At each place, the element of the choice whose number stands there. All are broadcast. */
FR_API fr_array *fr_choose(fr_scope *scope, const fr_array *numbers, const fr_array *const *choices,
                           int count);

/* `axis` may be FR_FLATTENED in these two. */
FR_API fr_array *fr_take(fr_scope *scope, const fr_array *array, const fr_array *indices, int axis);
FR_API fr_array *fr_take_along_axis(fr_scope *scope, const fr_array *array, const fr_array *indices,
                                    int axis);

/* Set indices[k], for each axis k, to the places of the elements that are not 0, in C order. This
 * waits for their number. An array that is NULL has no rank to go by, so only indices[0] is then
 * set to NULL: start the others as NULL. */
FR_API fr_status fr_nonzero(fr_scope *scope, const fr_array *array, fr_array **indices);

#endif
