/* Arrays made of other arrays, or of one over again: concat, stack, roll, repeat and tile. */
#include "algorithms/repeat/repeat.h"
#include "ops/common/order.h"
#include "ops/indexing/indices.h"
#include "record/access.h"

#include <inttypes.h>
#include <stdlib.h>

/* Add up the pieces' extents along `axis` into `shape`, which they must match elsewhere. */
static bool measure_joint(fr_scope *scope, const fr_array *const *pieces, int64_t count, int axis,
                          int64_t *shape)
{
    const fr_array *first = pieces[0];
    for (int k = 0; k < first->rank; k++)
        shape[k] = k == axis ? 0 : first->shape[k];
    for (int64_t i = 0; i < count; i++) {
        bool matches = pieces[i]->rank == first->rank;
        for (int k = 0; matches && k < first->rank; k++)
            matches = k == axis || pieces[i]->shape[k] == shape[k];
        if (!matches)
            return fr_refuse(scope, FR_ERROR_VALUE,
                             "shapes %s and %s must have the same dimensions, except along axis %d",
                             fr_shape_show(fr_shape_of(first)).text,
                             fr_shape_show(fr_shape_of(pieces[i])).text, axis);
        if (__builtin_add_overflow(shape[axis], pieces[i]->shape[axis], &shape[axis]))
            return fr_refuse(scope, FR_ERROR_VALUE, "the result is too big: its size overflows");
    }
    return true;
}

/* Join `pieces`, which are on the queue of `place`, and which this overwrites. */
static fr_array *joined(fr_scope *scope, const fr_array **pieces, int64_t count, int axis,
                        fr_place place, fr_dtype dtype)
{
    int64_t shape[FR_MAX_RANK];
    if (scope->status != FR_OK || !measure_joint(scope, pieces, count, axis, shape))
        return NULL;
    int8_t axes[FR_MAX_RANK];
    fr_result result = fr_result_at(place, dtype, (fr_dims){pieces[0]->rank, shape});
    result.order = fr_order_of_pieces(pieces, count, axes);
    if (!fr_check_result(scope, &result))
        return NULL;
    for (int64_t i = 0; i < count; i++)
        if (!(pieces[i] = fr_as_dtype(scope, pieces[i], dtype)))
            return NULL;
    return fr_made(scope, fr_record_concat(&result, pieces, count, axis, &scope->error));
}

typedef enum joint {
    ALONG_AXIS,
    FLATTENED,
    ALONG_NEW_AXIS
} joint;

static const fr_array *as_piece(fr_scope *scope, const fr_array *array, joint joint, int axis)
{
    if (!array || joint == ALONG_AXIS)
        return array;
    if (joint == ALONG_NEW_AXIS || array->rank == 0)
        return fr_with_unit_axes(scope, array, axis, 1);
    return fr_reshape(scope, array, FR_SHAPE(fr_array_count(array)));
}

static bool check_joinable(fr_scope *scope, const fr_array *const *arrays, int64_t count,
                           joint joint, int *axis)
{
    if (joint == ALONG_AXIS && arrays[0]->rank == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "0-d arrays cannot be concatenated");
    for (int64_t i = 1; joint == ALONG_NEW_AXIS && i < count; i++)
        if (!fr_shape_equal(fr_shape_of(arrays[i]), fr_shape_of(arrays[0])))
            return fr_refuse(scope, FR_ERROR_VALUE, "needs the same shape, but got %s and %s",
                             fr_shape_show(fr_shape_of(arrays[0])).text,
                             fr_shape_show(fr_shape_of(arrays[i])).text);
    return joint == FLATTENED ||
           fr_resolve_axis(scope, *axis, arrays[0]->rank + (joint == ALONG_NEW_AXIS), axis);
}

static fr_array *join(fr_scope *scope, const fr_array *const *arrays, int64_t count, joint joint,
                      int axis)
{
    if (count < 1)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs at least one array");
    fr_place place;
    if (!check_joinable(scope, arrays, count, joint, &axis) ||
        !fr_place_of_all(scope, arrays, count, &place))
        return NULL;
    fr_dtype dtype = fr_dtype_within(place.queue, fr_promote_arrays(arrays, count));
    const fr_array **pieces = calloc((size_t)count, sizeof(const fr_array *));
    if (!pieces)
        return fr_refuse_memory(scope);
    for (int64_t i = 0; i < count; i++) {
        const fr_array *array = arrays[i];
        if (array->rank == 0)
            array = fr_adapted(scope, array, place.queue, dtype);
        pieces[i] = as_piece(scope, array, joint, axis);
    }
    fr_array *result = joined(scope, pieces, count, axis, place, dtype);
    free(pieces);
    return result;
}

fr_array *fr_concat(fr_scope *scope, const fr_array *const *arrays, int64_t count, int axis)
{
    if (!fr_enter(scope, "concat", arrays, count))
        return NULL;
    if (axis == FR_FLATTENED)
        return fr_leave(scope, join(scope, arrays, count, FLATTENED, 0));
    return fr_leave(scope, join(scope, arrays, count, ALONG_AXIS, axis));
}

fr_array *fr_stack(fr_scope *scope, const fr_array *const *arrays, int64_t count, int axis)
{
    if (!fr_enter(scope, "stack", arrays, count))
        return NULL;
    return fr_leave(scope, join(scope, arrays, count, ALONG_NEW_AXIS, axis));
}

/* Total the shifts along each axis, each in [0, extent). Either list may have one entry for all. */
static bool total_shifts(fr_scope *scope, const fr_array *array, fr_dims shifts, fr_dims axes,
                         int64_t *totals)
{
    if (!fr_check_dims(scope, shifts) || !fr_check_dims(scope, axes))
        return false;
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d shifts for %d axes", shifts.count,
                         axes.count);
    for (int i = 0; i < (shifts.count == 1 ? axes.count : shifts.count); i++) {
        int axis;
        if (!fr_resolve_axis(scope, axes.values[axes.count == 1 ? 0 : i], array->rank, &axis))
            return false;
        int64_t extent = fr_larger(array->shape[axis], 1);
        int64_t shift = shifts.values[shifts.count == 1 ? 0 : i] % extent;
        totals[axis] = (totals[axis] + shift + extent) % extent;
    }
    return true;
}

static const fr_array *rolled_in_pieces(fr_scope *scope, const fr_result *result,
                                        const fr_array *array, int axis, int64_t shift)
{
    int64_t cut = array->shape[axis] - shift;
    const fr_array *pieces[] = {fr_narrowed(scope, array, axis, cut, shift),
                                fr_narrowed(scope, array, axis, 0, cut)};
    if (scope->status != FR_OK)
        return NULL;
    return fr_made(scope, fr_record_concat(result, pieces, 2, axis, &scope->error));
}

static const fr_array *rolled_by_index(fr_scope *scope, const fr_result *result,
                                       const fr_array *array, int axis, int64_t shift)
{
    int64_t extent = array->shape[axis];
    const fr_array *back =
        fr_subtract(scope, fr_counting(scope, fr_place_of(array), extent), fr_int(scope, shift));
    back = fr_where(scope, fr_less(scope, back, fr_int(scope, 0)),
                    fr_add(scope, back, fr_int(scope, extent)), back);
    fr_gather_axis along = {fr_with_unit_axes(scope, back, 1, array->rank - 1 - axis), extent,
                            array->strides[axis]};
    if (!along.indices)
        return NULL;
    fr_view_builder source;
    fr_view_builder_start(&source, array);
    fr_view_builder_add_axes(&source, array, 0, array->rank);
    source.strides[axis] = 0;
    return fr_made(scope, fr_record_gather(result, &source.view, &along, 1, &scope->error));
}

static const fr_array *rolled(fr_scope *scope, const fr_array *array, fr_dims shifts, fr_dims axes)
{
    int64_t totals[FR_MAX_RANK] = {0};
    if (!array || !total_shifts(scope, array, shifts, axes, totals))
        return NULL;
    int8_t order[FR_MAX_RANK];
    fr_result result = fr_result_at(fr_place_of(array), array->dtype, fr_shape_of(array));
    result.order = fr_order_like(array, FR_ORDER_K, array->rank, order);
    if (!fr_check_result(scope, &result))
        return NULL;
    /* A GPU gathers, since the branches between joined pieces would serialise its loads. A CPU
     * joins two slices, since it gathers slowly. */
    bool is_indexed = array->storage && array->queue->device->target.is_gpu;
    const fr_array *current = array;
    for (int axis = 0; axis < array->rank && current; axis++)
        if (totals[axis] != 0)
            current = (is_indexed ? rolled_by_index : rolled_in_pieces)(scope, &result, current,
                                                                        axis, totals[axis]);
    return current == array ? fr_copy(scope, array) : current;
}

fr_array *fr_roll(fr_scope *scope, const fr_array *array, fr_dims shifts, fr_dims axes)
{
    if (!FR_ENTER(scope, "roll", array))
        return NULL;
    if (axes.count != FR_ALL_AXES.count)
        return fr_leave(scope, rolled(scope, array, shifts, axes));
    const fr_array *flat = fr_reshape(scope, array, FR_SHAPE(fr_array_count(array)));
    flat = rolled(scope, flat, shifts, FR_AXES(0));
    return fr_leave(scope, fr_reshape(scope, flat, fr_shape_of(array)));
}

/* A copy with `axis` `count` times as long. Each element repeats, or else the whole axis does. */
static fr_array *multiplied(fr_scope *scope, const fr_array *array, int axis, int64_t count,
                            bool repeats_elements)
{
    if (!array)
        return NULL;
    if (count < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot repeat %" PRId64 " times", count);
    int64_t shape[FR_MAX_RANK];
    for (int k = 0; k < array->rank; k++)
        shape[k] = array->shape[k];
    if (__builtin_mul_overflow(shape[axis], count, &shape[axis]))
        return fr_refuse(scope, FR_ERROR_VALUE, "the result is too big: its size overflows");
    if (!fr_check_shape(scope, (fr_dims){array->rank, shape}))
        return NULL;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    fr_view_builder_add_axes(&builder, array, 0, axis + repeats_elements);
    fr_view_builder_add(&builder, count, 0);
    fr_view_builder_add_axes(&builder, array, axis + repeats_elements, array->rank);
    return fr_reshape_with(scope, fr_view_of(scope, &builder.view), (fr_dims){array->rank, shape},
                           FR_ORDER_C, FR_COPY_ALWAYS);
}

/* The running totals of a row of repeats, which is not empty. Sets *total to the last. */
static const fr_array *ends_of_runs(fr_scope *scope, const fr_array *repeats, int64_t *total)
{
    int64_t extent = repeats->shape[0];
    fr_interval range;
    if (!fr_range_measure(scope, repeats, &range))
        return NULL;
    if (range.least < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot repeat %" PRId64 " times", range.least);
    if (range.greatest > INT64_MAX / extent)
        return fr_refuse(scope, FR_ERROR_VALUE, "the result is too big: its size overflows");
    const fr_array *ends = fr_accumulate(scope, FR_OP_ADD, repeats, 0, 0, FR_INT64);
    return fr_element_to_host(scope, ends, FR_SHAPE(-1), total) == FR_OK ? ends : NULL;
}

static fr_array *write_runs(fr_scope *scope, const fr_array *array, const fr_array *ends, int axis,
                            int64_t total)
{
    int64_t sets = fr_shape_size((fr_dims){axis, array->shape});
    int64_t width = fr_shape_size((fr_dims){array->rank - axis - 1, array->shape + axis + 1});
    const fr_array *rows = fr_reshape(scope, array, FR_SHAPE(sets, array->shape[axis], width));
    const fr_array *operands[] = {fr_packed(scope, rows, array->dtype), ends};
    fr_result result = fr_result_at(fr_place_of(array), array->dtype, FR_SHAPE(sets, total, width));
    if (!fr_check_result(scope, &result))
        return NULL;
    int64_t shape[FR_MAX_RANK];
    for (int k = 0; k < array->rank; k++)
        shape[k] = k == axis ? total : array->shape[k];
    const fr_array *runs = fr_made(
        scope, fr_record_routine(&result, &fr_repeat_routine, NULL, operands, 2, &scope->error));
    return fr_reshape(scope, runs, (fr_dims){array->rank, shape});
}

/* A GPU finds, for each place in the result, the element that it repeats. */
static fr_array *repeated_unevenly(fr_scope *scope, const fr_array *array, const fr_array *repeats,
                                   int axis, fr_place place)
{
    int64_t total = 0;
    if (array->shape[axis] == 0)
        return fr_copy(scope, array);
    const fr_array *ends = ends_of_runs(scope, repeats, &total);
    if (ends && place.queue->device->is_host)
        return write_runs(scope, array, ends, axis, total);
    fr_array *indices =
        fr_searchsorted(scope, ends, fr_counting(scope, place, total), FR_SIDE_RIGHT);
    if (indices)
        fr_note_range(indices, 0, array->shape[axis] - 1);
    return fr_take(scope, array, indices, axis);
}

static fr_array *repeated(fr_scope *scope, const fr_array *array, const fr_array *repeats, int axis)
{
    fr_place place;
    if (!fr_place_of_all(scope, FR_ARRAYS(array, repeats), &place) ||
        !(array = fr_with_axis_resolved(scope, array, &axis)))
        return NULL;
    if (fr_holds_fractions(repeats->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "the repeats must be integers, not %s",
                         fr_dtype_name(repeats->dtype));
    if (repeats->rank <= 1 && fr_array_count(repeats) == 1) {
        fr_number count;
        if (fr_item(scope, repeats, &count) != FR_OK)
            return NULL;
        return multiplied(scope, array, axis, count.integer, true);
    }
    if (!fr_shape_equal(fr_shape_of(repeats), FR_SHAPE(array->shape[axis])))
        return fr_refuse(scope, FR_ERROR_VALUE, "got repeats of shape %s for %" PRId64 " elements",
                         fr_shape_show(fr_shape_of(repeats)).text, array->shape[axis]);
    return repeated_unevenly(scope, array, repeats, axis, place);
}

fr_array *fr_repeat(fr_scope *scope, const fr_array *array, const fr_array *repeats, int axis)
{
    if (!FR_ENTER(scope, "repeat", array, repeats))
        return NULL;
    return fr_leave(scope, repeated(scope, array, repeats, axis));
}

static const fr_array *tiled(fr_scope *scope, const fr_array *array, fr_dims repetitions)
{
    if (!fr_check_dims(scope, repetitions))
        return NULL;
    int rank = (int)fr_larger(array->rank, repetitions.count);
    const fr_array *padded = fr_with_unit_axes(scope, array, 0, rank - array->rank);
    const fr_array *result = padded;
    for (int i = repetitions.count - 1; i >= 0; i--)
        if (repetitions.values[i] != 1)
            result = multiplied(scope, result, rank - repetitions.count + i, repetitions.values[i],
                                false);
    return result == padded ? fr_copy(scope, padded) : result;
}

fr_array *fr_tile(fr_scope *scope, const fr_array *array, fr_dims repetitions)
{
    if (!FR_ENTER(scope, "tile", array))
        return NULL;
    return fr_leave(scope, tiled(scope, array, repetitions));
}

static const fr_array *resized(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    const fr_array *row = fr_reshape(scope, array, FR_SHAPE(-1));
    if (!row || !fr_check_shape(scope, shape))
        return NULL;
    int64_t size = fr_shape_size(shape), length = fr_smaller(row->shape[0], size);
    if (length <= 1)
        return fr_full_like(scope, row,
                            length ? fr_index(scope, row, FR_SUBSCRIPTS(FR_AT(0)))
                                   : fr_bool(scope, false),
                            &(fr_overrides){.shape = &shape, .order = FR_ORDER_C});
    row =
        multiplied(scope, fr_narrowed(scope, row, 0, 0, length), 0, (size - 1) / length + 1, false);
    return fr_reshape(scope, fr_narrowed(scope, row, 0, 0, size), shape);
}

fr_array *fr_resize(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    if (!FR_ENTER(scope, "resize", array))
        return NULL;
    return fr_leave(scope, resized(scope, array, shape));
}
