/* Padding. Each mode is a concatenation along one axis after another, so that all of it fuses. */
#include "ops/common/composing.h"
#include "ops/common/order.h"

#include <math.h>

enum {
    FRONT,
    BACK
};

/* The padding of one axis. */
typedef struct margins {
    int axis;
    int64_t widths[2];
    const fr_array *values[2]; /* NULL for the mode's default */
    const int8_t *order;       /* of the result */
} margins;

/* `array` between two pieces, each of which broadcasts to its width. */
static const fr_array *framed(fr_scope *scope, const fr_array *array, const margins *around,
                              const fr_array *const sides[2], const int64_t widths[2])
{
    int64_t shape[FR_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++)
        shape[axis] = array->shape[axis];
    fr_dims dims = {array->rank, shape};
    const fr_array *pieces[] = {NULL, array, NULL};
    for (int side = FRONT; side <= BACK; side++) {
        shape[around->axis] = widths[side];
        pieces[2 * side] =
            fr_stretched(scope, fr_adapted(scope, sides[side], array->queue, array->dtype), dims);
    }
    if (scope->status != FR_OK)
        return NULL;
    shape[around->axis] = widths[FRONT] + array->shape[around->axis] + widths[BACK];
    fr_result result = fr_result_at(fr_place_of(array), array->dtype, dims);
    result.order = around->order;
    return fr_made(scope, fr_record_concat(&result, pieces, 3, around->axis, &scope->error));
}

/* The `count` elements at one side, beyond the `skipped` outermost. */
static const fr_array *nearest(fr_scope *scope, const fr_array *array, int axis, int side,
                               int64_t skipped, int64_t count)
{
    return fr_narrowed(scope, array, axis,
                       side == FRONT ? skipped : array->shape[axis] - skipped - count, count);
}

static const fr_array *value_or_zero(fr_scope *scope, const margins *around, int side)
{
    return around->values[side] ? around->values[side] : fr_bool(scope, false);
}

static const fr_array *ramp(fr_scope *scope, const fr_array *array, const margins *around, int side)
{
    int axis = around->axis;
    const fr_array *edge =
        fr_squeeze(scope, nearest(scope, array, axis, side, 0, 1), FR_AXES(axis));
    const fr_array *line = fr_linspace(scope, value_or_zero(scope, around, side), edge,
                                       around->widths[side], false, array->dtype);
    if (side == BACK)
        line = fr_flip(scope, line, FR_AXES(0));
    return fr_moveaxis(scope, line, FR_AXES(0), FR_AXES(axis));
}

static const fr_array *statistic(fr_scope *scope, const fr_array *array, const margins *around,
                                 int side, fr_pad_mode mode)
{
    int64_t count = array->shape[around->axis];
    fr_number length;
    if (around->values[side]) {
        if (fr_item(scope, around->values[side], &length) != FR_OK)
            return NULL;
        if (!(rint(fr_number_real(length)) >= 0))
            return fr_refuse(scope, FR_ERROR_VALUE, "cannot take a statistic of %g elements",
                             fr_number_real(length));
        count = (int64_t)fmin(rint(fr_number_real(length)), (double)count);
    }
    const fr_array *result = (mode == FR_PAD_MAXIMUM   ? fr_max
                              : mode == FR_PAD_MINIMUM ? fr_min
                              : mode == FR_PAD_MEAN    ? fr_mean
                                                       : fr_median)(
        scope, nearest(scope, array, around->axis, side, 0, count), FR_AXES(around->axis),
        FR_KEEPDIMS);
    bool is_cut = result && fr_holds_integers(array->dtype) && fr_holds_fractions(result->dtype);
    return is_cut ? fr_rint(scope, result) : result;
}

/* One side of a mode that adds all of its width at once. */
static const fr_array *whole_side(fr_scope *scope, const fr_array *array, const margins *around,
                                  int side, fr_pad_mode mode)
{
    if (mode == FR_PAD_CONSTANT)
        return value_or_zero(scope, around, side);
    if (mode == FR_PAD_LINEAR_RAMP)
        return ramp(scope, array, around, side);
    if (mode >= FR_PAD_MAXIMUM && mode <= FR_PAD_MINIMUM)
        return statistic(scope, array, around, side, mode);
    return nearest(scope, array, around->axis, side, 0, 1);
}

static const fr_array *mirrored(fr_scope *scope, const fr_array *array, int axis, int side,
                                int64_t skipped, int64_t count, bool is_odd)
{
    const fr_array *image =
        fr_flip(scope, nearest(scope, array, axis, side, skipped, count), FR_AXES(axis));
    if (!is_odd)
        return image;
    const fr_array *edge = nearest(scope, array, axis, side, 0, 1);
    return fr_subtract(scope, fr_multiply(scope, fr_int(scope, 2), edge), image);
}

/* The modes that repeat the array. Each round adds up to as many whole periods as there are. */
static const fr_array *repeated(fr_scope *scope, const fr_array *array, const margins *around,
                                fr_pad_mode mode)
{
    int axis = around->axis;
    bool is_odd = mode == FR_PAD_REFLECT_ODD || mode == FR_PAD_SYMMETRIC_ODD;
    int64_t skipped = mode == FR_PAD_REFLECT || mode == FR_PAD_REFLECT_ODD;
    int64_t period = array->shape[axis] - skipped;
    int64_t left[] = {around->widths[FRONT], around->widths[BACK]};
    while (array && (left[FRONT] > 0 || left[BACK] > 0)) {
        int64_t span = (array->shape[axis] - skipped) / period * period, widths[2];
        const fr_array *sides[2];
        for (int side = FRONT; side <= BACK; side++) {
            widths[side] = fr_smaller(left[side], span);
            left[side] -= widths[side];
            sides[side] = mode == FR_PAD_WRAP
                              ? nearest(scope, array, axis, side, span - widths[side], widths[side])
                              : mirrored(scope, array, axis, side, skipped, widths[side], is_odd);
        }
        array = framed(scope, array, around, sides, widths);
    }
    return array;
}

static const fr_array *extended(fr_scope *scope, const fr_array *array, const margins *around,
                                fr_pad_mode mode)
{
    int64_t extent = array->shape[around->axis];
    if (extent == 0 && mode != FR_PAD_CONSTANT)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "axis %d is empty, so only a constant can extend it", around->axis);
    if (mode >= FR_PAD_REFLECT && extent > 1)
        return repeated(scope, array, around, mode);
    const fr_array *sides[] = {whole_side(scope, array, around, FRONT, mode), NULL};
    bool are_alike = around->values[FRONT] == around->values[BACK] &&
                     (mode == FR_PAD_CONSTANT ||
                      (mode >= FR_PAD_MAXIMUM && mode <= FR_PAD_MINIMUM && !around->values[FRONT]));
    sides[BACK] = are_alike ? sides[FRONT] : whole_side(scope, array, around, BACK, mode);
    return framed(scope, array, around, sides, around->widths);
}

static bool check_values(fr_scope *scope, const fr_array *array, const fr_array *const *values,
                         int count)
{
    if (count > 2 && count != 2 * array->rank)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d values for the sides of %d axes", count,
                         array->rank);
    fr_place place = fr_place_of(array);
    for (int k = 0; k < count; k++) {
        if (values[k]->rank > 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "each value must be one number");
        if (!fr_place_join(scope, &place, values[k]))
            return false;
    }
    return true;
}

static bool check_widths(fr_scope *scope, const fr_array *array, fr_dims before, fr_dims after)
{
    if (!fr_check_dims_for_axes(scope, "widths", before, array->rank, 0) ||
        !fr_check_dims_for_axes(scope, "widths", after, array->rank, 0))
        return false;
    int64_t shape[FR_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++)
        if (__builtin_add_overflow(array->shape[axis], fr_dim_for_axis(before, axis, 0),
                                   &shape[axis]) ||
            __builtin_add_overflow(shape[axis], fr_dim_for_axis(after, axis, 0), &shape[axis]))
            return fr_refuse(scope, FR_ERROR_VALUE, "the result is too big: its size overflows");
    fr_result result =
        fr_result_at(fr_place_of(array), array->dtype, (fr_dims){array->rank, shape});
    return fr_check_result(scope, &result);
}

static const fr_array *pad(fr_scope *scope, const fr_array *array, fr_dims before, fr_dims after,
                           fr_pad_mode mode, const fr_array *const *values, int value_count)
{
    if ((unsigned)mode > FR_PAD_WRAP)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a mode", (int)mode);
    if (!check_widths(scope, array, before, after) ||
        !check_values(scope, array, values, value_count))
        return NULL;
    int8_t axes[FR_MAX_RANK];
    const int8_t *order = fr_order_like(array, FR_ORDER_A, array->rank, axes);
    const fr_array *padded = array;
    for (int axis = 0; padded && axis < array->rank; axis++) {
        margins around = {axis,
                          {fr_dim_for_axis(before, axis, 0), fr_dim_for_axis(after, axis, 0)},
                          {NULL},
                          order};
        for (int side = FRONT; side <= BACK && value_count > 0; side++)
            around.values[side] = values[(2 * axis + side) % value_count];
        if (around.widths[FRONT] > 0 || around.widths[BACK] > 0)
            padded = extended(scope, padded, &around, mode);
    }
    return padded == array ? fr_copy_as(scope, array, &(fr_overrides){.order = FR_ORDER_A})
                           : padded;
}

fr_array *fr_pad(fr_scope *scope, const fr_array *array, fr_dims before, fr_dims after,
                 fr_pad_mode mode, const fr_array *const *values, int value_count)
{
    if (!FR_ENTER(scope, "pad", array))
        return NULL;
    const fr_array *padded = NULL;
    if (fr_enter(scope, "pad", values, value_count))
        padded = fr_leave(scope, pad(scope, array, before, after, mode, values, value_count));
    return fr_leave(scope, padded);
}
