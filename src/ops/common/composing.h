/* Small steps of the operations that are composed of others. */
#ifndef FR_OPS_COMMON_COMPOSING_H
#define FR_OPS_COMMON_COMPOSING_H

#include "ops/common/operand.h"

/* Begin a call that makes NaNs or infinities on its way and discards them, so traps nothing. End it
 * by fr_leave_untrapped, with what this returns. */
static inline unsigned fr_lift_traps(fr_scope *scope)
{
    unsigned traps = scope->traps;
    scope->traps = 0;
    return traps;
}

static inline fr_array *fr_leave_untrapped(fr_scope *scope, unsigned traps, const fr_array *result)
{
    scope->traps = traps;
    return fr_leave(scope, result);
}

/* Whether some element of `array` is true. Waits. False too if the scope has failed. */
static inline bool fr_has_true(fr_scope *scope, const fr_array *array)
{
    fr_number answer;
    if (array && array->rank > 0)
        array = fr_any(scope, array, FR_ALL_AXES, 0);
    return fr_item(scope, array, &answer) == FR_OK && answer.integer;
}

/* `array`, but if it is 0-d, the value that stands for NumPy's scalar. */
static inline const fr_array *fr_as_value(fr_scope *scope, const fr_array *array)
{
    bool needs_change = array && array->rank == 0 && !(array->flags & FR_ARRAY_VALUE);
    return needs_change ? fr_index(scope, array, NULL, 0) : array;
}

/* `array` in `shape`: itself, if it has that already. */
static inline const fr_array *fr_shaped(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    return array && fr_shape_equal(fr_shape_of(array), shape) ? array
                                                              : fr_reshape(scope, array, shape);
}

/* `array` with `dtype`, in a storage at `place` and contiguous in C order. Requires that it may be
 * used there. */
static inline const fr_array *fr_packed_at(fr_scope *scope, const fr_array *array, fr_place place,
                                           fr_dtype dtype)
{
    if (!array || array->queue == place.queue)
        return fr_packed(scope, array, dtype);
    fr_result result = fr_result_at(place, dtype, fr_shape_of(array));
    return fr_filled(scope, &result, array);
}

/* `array` as a ufunc for real floats takes it: in the least float that holds it. */
const fr_array *fr_as_real_float(fr_scope *scope, const fr_array *array);

/* The dtype, with at least the precision of the queue's default float, that holds `dtype`. */
static inline fr_dtype fr_widest_dtype(const fr_queue *queue, fr_dtype dtype)
{
    return fr_dtype_within(queue, fr_holds_complex(dtype) ? FR_COMPLEX128 : FR_FLOAT64);
}

/* A list with a number for each axis, one for all, or none for `usual`. */
static inline int64_t fr_dim_for_axis(fr_dims dims, int axis, int64_t usual)
{
    return dims.count == 0 ? usual : dims.values[dims.count == 1 ? 0 : axis];
}

/* Check such a list for `count` axes. Its numbers must be at least `least`. */
bool fr_check_dims_for_axes(fr_scope *scope, const char *what, fr_dims dims, int count,
                            int64_t least);

#endif
