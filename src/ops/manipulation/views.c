/* Views that rearrange axes, or read the same bytes in another way. */
#include "ops/common/operand.h"

#include <inttypes.h>

/* Begin a call that makes a view, and return what it is to be a view of. Unless this returns NULL,
 * the call must be left. */
static const fr_array *enter_view(fr_scope *scope, const char *operation, const fr_array *array)
{
    if (!FR_ENTER(scope, operation, array))
        return NULL;
    const fr_array *base = fr_viewable(scope, array);
    return base ? base : fr_leave(scope, NULL);
}

static const fr_array *permute_dims(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    int8_t order[FR_MAX_RANK];
    uint32_t mask;
    if (axes.count == FR_ALL_AXES.count) {
        for (int axis = 0; axis < array->rank; axis++)
            order[axis] = (int8_t)(array->rank - 1 - axis);
    } else if (axes.count != array->rank) {
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d axes for a %d-d array", axes.count,
                         array->rank);
    } else if (!fr_resolve_axes(scope, axes, array->rank, &mask, order)) {
        return NULL;
    }
    return array->rank < 2 ? array : fr_permuted(scope, array, order);
}

fr_array *fr_permute_dims(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    if (!FR_ENTER(scope, "permute_dims", array))
        return NULL;
    return fr_leave(scope, permute_dims(scope, array, axes));
}

fr_array *fr_swapaxes(fr_scope *scope, const fr_array *array, int first, int second)
{
    if (!FR_ENTER(scope, "swapaxes", array))
        return NULL;
    if (!fr_resolve_axis(scope, first, array->rank, &first) ||
        !fr_resolve_axis(scope, second, array->rank, &second))
        return fr_leave(scope, NULL);
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int axis = 0; axis < array->rank; axis++) {
        int source = axis == first ? second : axis == second ? first : axis;
        fr_view_builder_add(&builder, array->shape[source], array->strides[source]);
    }
    return fr_leave(scope, fr_view_of(scope, &builder.view));
}

fr_array *fr_matrix_transpose(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "matrix_transpose", array))
        return NULL;
    if (array->rank < 2)
        fr_refuse(scope, FR_ERROR_VALUE, "needs at least 2 dimensions, but got %d", array->rank);
    return fr_leave(scope, fr_moveaxis(scope, array, FR_AXES(-1), FR_AXES(-2)));
}

static const fr_array *moveaxis(fr_scope *scope, const fr_array *array, fr_dims from, fr_dims to)
{
    int8_t sources[FR_MAX_RANK], places[FR_MAX_RANK], order[FR_MAX_RANK];
    uint32_t moved, taken;
    if (!fr_check_dims(scope, from) || !fr_check_dims(scope, to) ||
        !fr_resolve_axes(scope, from, array->rank, &moved, sources) ||
        !fr_resolve_axes(scope, to, array->rank, &taken, places))
        return NULL;
    if (from.count != to.count)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d axes to move, but %d places for them",
                         from.count, to.count);
    for (int i = 0; i < from.count; i++)
        order[places[i]] = sources[i];
    for (int place = 0, axis = 0; place < array->rank; place++) {
        if (fr_has_axis(taken, place))
            continue;
        while (fr_has_axis(moved, axis))
            axis++;
        order[place] = (int8_t)axis++;
    }
    return array->rank < 2 ? array : fr_permuted(scope, array, order);
}

fr_array *fr_moveaxis(fr_scope *scope, const fr_array *array, fr_dims from, fr_dims to)
{
    if (!FR_ENTER(scope, "moveaxis", array))
        return NULL;
    return fr_leave(scope, moveaxis(scope, array, from, to));
}

static fr_array *expand_dims(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    uint32_t added;
    if (!fr_check_dims(scope, axes) || !fr_check_rank(scope, array->rank + axes.count) ||
        !fr_resolve_axes(scope, axes, array->rank + axes.count, &added, NULL))
        return NULL;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int place = 0, axis = 0; place < array->rank + axes.count; place++) {
        if (fr_has_axis(added, place)) {
            fr_view_builder_add(&builder, 1,
                                axis < array->rank ? array->shape[axis] * array->strides[axis] : 1);
        } else {
            fr_view_builder_add(&builder, array->shape[axis], array->strides[axis]);
            axis++;
        }
    }
    return fr_view_of(scope, &builder.view);
}

fr_array *fr_expand_dims(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    array = enter_view(scope, "expand_dims", array);
    return array ? fr_leave(scope, expand_dims(scope, array, axes)) : NULL;
}

static const fr_array *squeeze(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    uint32_t dropped;
    if (!fr_resolve_axes(scope, axes, array->rank, &dropped, NULL))
        return NULL;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int axis = 0; axis < array->rank; axis++) {
        bool is_named = fr_has_axis(dropped, axis);
        if (is_named && array->shape[axis] == 1)
            continue;
        if (is_named && axes.count != FR_ALL_AXES.count)
            return fr_refuse(scope, FR_ERROR_VALUE, "axis %d has extent %" PRId64 ", not 1", axis,
                             array->shape[axis]);
        fr_view_builder_add(&builder, array->shape[axis], array->strides[axis]);
    }
    return array->rank == 0 ? array : fr_view_of(scope, &builder.view);
}

fr_array *fr_squeeze(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    if (!FR_ENTER(scope, "squeeze", array))
        return NULL;
    return fr_leave(scope, squeeze(scope, array, axes));
}

static fr_array *flip(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    uint32_t flipped;
    if (!fr_resolve_axes(scope, axes, array->rank, &flipped, NULL))
        return NULL;
    fr_subscript slices[FR_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++)
        slices[axis] = fr_has_axis(flipped, axis) ? FR_SLICE(FR_END, FR_BEGIN, -1) : FR_WHOLE;
    return fr_index(scope, array, slices, array->rank);
}

fr_array *fr_flip(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    if (!FR_ENTER(scope, "flip", array))
        return NULL;
    return fr_leave(scope, flip(scope, array, axes));
}

static fr_array *made_read_only(fr_array *view)
{
    if (view)
        view->flags |= FR_ARRAY_READ_ONLY;
    return view;
}

static fr_array *broadcast_to(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    if (!fr_check_shape(scope, shape))
        return NULL;
    if (!fr_shape_broadcasts_to(fr_shape_of(array), shape))
        return fr_refuse(scope, FR_ERROR_VALUE, "could not broadcast shape %s to %s",
                         fr_shape_show(fr_shape_of(array)).text, fr_shape_show(shape).text);
    return made_read_only(fr_stretched(scope, array, shape));
}

fr_array *fr_broadcast_to(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    array = enter_view(scope, "broadcast_to", array);
    return array ? fr_leave(scope, broadcast_to(scope, array, shape)) : NULL;
}

static fr_array *diagonal(fr_scope *scope, const fr_array *array, int64_t offset, fr_dims plane)
{
    if (array->rank < 2)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs at least 2 dimensions, but got %d",
                         array->rank);
    int8_t axes[2];
    uint32_t in_plane;
    if (!fr_resolve_axes(scope, plane, array->rank, &in_plane, axes))
        return NULL;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int axis = 0; axis < array->rank; axis++)
        if (!fr_has_axis(in_plane, axis))
            fr_view_builder_add(&builder, array->shape[axis], array->strides[axis]);

    int shifted = axes[offset >= 0], other = axes[offset < 0];
    int64_t skipped = fr_magnitude(fr_larger(offset, -INT64_MAX));
    int64_t extent = fr_larger(0, fr_smaller(array->shape[shifted] - skipped, array->shape[other]));
    if (extent > 0)
        builder.view.offset += skipped * array->strides[shifted];
    fr_view_builder_add(&builder, extent, array->strides[shifted] + array->strides[other]);
    return made_read_only(fr_view_of(scope, &builder.view));
}

fr_array *fr_diagonal(fr_scope *scope, const fr_array *array, int64_t offset, int row_axis,
                      int column_axis)
{
    if (!FR_ENTER(scope, "diagonal", array))
        return NULL;
    return fr_leave(scope, diagonal(scope, array, offset, FR_AXES(row_axis, column_axis)));
}

fr_array *fr_read_only(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "read_only", array))
        return NULL;
    return fr_leave(scope, made_read_only(fr_view_of(scope, array)));
}

/* Recount the view's offset and strides in elements of `dtype`. False if one is not whole. */
static bool recount(fr_view_builder *builder, fr_dtype dtype)
{
    int64_t from = (int64_t)fr_dtype_size(builder->view.dtype), to = (int64_t)fr_dtype_size(dtype);
    builder->view.dtype = dtype;
    if (from == to)
        return true;
    bool is_whole = builder->view.offset * from % to == 0;
    builder->view.offset = builder->view.offset * from / to;
    for (int axis = 0; axis < builder->view.rank; axis++) {
        is_whole &= builder->shape[axis] == 1 || builder->strides[axis] * from % to == 0;
        builder->strides[axis] = builder->strides[axis] * from / to;
    }
    return is_whole;
}

static fr_array *view_as(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    fr_result one = fr_result_at(fr_place_of(array), dtype, FR_NO_DIMS);
    if (!fr_check_dtype(scope, dtype) || !fr_check_result(scope, &one))
        return NULL;
    int64_t from = (int64_t)fr_dtype_size(array->dtype), to = (int64_t)fr_dtype_size(dtype);
    int kept = array->rank - (from != to);
    bool is_empty = fr_array_count(array) == 0;
    if (kept < 0 ||
        (from != to && !is_empty && array->shape[kept] > 1 && array->strides[kept] != 1))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "a dtype of another size needs a last axis that is contiguous");
    if (from != to && array->shape[kept] * from % to != 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the last axis holds no whole number of %s",
                         fr_dtype_name(dtype));
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    fr_view_builder_add_axes(&builder, array, 0, kept);
    if (!recount(&builder, dtype) && !is_empty)
        return fr_refuse(scope, FR_ERROR_VALUE, "the elements would not be aligned for %s",
                         fr_dtype_name(dtype));
    if (from != to)
        fr_view_builder_add(&builder, array->shape[kept] * from / to, 1);
    return fr_view_of(scope, &builder.view);
}

fr_array *fr_view_as(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    const fr_array *base = enter_view(scope, "view", array);
    if (!base)
        return NULL;
    fr_array *view = view_as(scope, base, dtype);
    return fr_leave(scope, base == array ? view : fr_finish_value(view, fr_place_of(array)));
}

/* Part 0 or 1 of a complex array. */
static fr_array *part(fr_scope *scope, const fr_array *array, int which)
{
    if (fr_array_is_value(array))
        return which == 0 ? fr_real_part(scope, array) : fr_imag_part(scope, array);
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    fr_view_builder_add_axes(&builder, array, 0, array->rank);
    recount(&builder, fr_dtype_part(array->dtype));
    builder.view.offset += which;
    return fr_view_of(scope, &builder.view);
}

fr_array *fr_real(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "real", array))
        return NULL;
    return fr_leave(scope, fr_holds_complex(array->dtype) ? part(scope, array, 0) : array);
}

fr_array *fr_imag(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "imag", array))
        return NULL;
    if (fr_holds_complex(array->dtype))
        return fr_leave(scope, part(scope, array, 1));
    fr_array *zeros =
        made_read_only(fr_zeros_like(scope, array, &(fr_overrides){.order = FR_ORDER_A}));
    return fr_leave(scope,
                    fr_array_is_value(array) ? fr_finish_value(zeros, fr_place_of(array)) : zeros);
}

static fr_array *as_strided(fr_scope *scope, const fr_array *array, fr_dims shape, fr_dims strides)
{
    if (!fr_check_shape(scope, shape) || !fr_check_dims(scope, strides))
        return NULL;
    if (strides.count != shape.count)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d strides for %d dimensions", strides.count,
                         shape.count);
    int64_t floor, ceiling, lowest, highest;
    fr_strides_span(fr_shape_of(array), array->strides, &floor, &ceiling);
    if (!fr_strides_span(shape, strides.values, &lowest, &highest) || lowest < floor ||
        highest > ceiling || (fr_array_count(array) == 0 && fr_shape_size(shape) > 0))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "shape %s with strides %s reaches outside the array",
                         fr_shape_show(shape).text, fr_shape_show(strides).text);
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int axis = 0; axis < shape.count; axis++)
        fr_view_builder_add(&builder, shape.values[axis], strides.values[axis]);
    if (fr_strides_may_repeat(shape, strides.values))
        builder.view.flags |= FR_ARRAY_READ_ONLY;
    return fr_view_of(scope, &builder.view);
}

fr_array *fr_as_strided(fr_scope *scope, const fr_array *array, fr_dims shape, fr_dims strides)
{
    array = enter_view(scope, "as_strided", array);
    return array ? fr_leave(scope, as_strided(scope, array, shape, strides)) : NULL;
}
