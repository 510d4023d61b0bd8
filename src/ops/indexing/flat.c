/* Arrays as one row in C order: flat indices, and writes whose values repeat as needed. */
#include "ops/indexing/indices.h"

#include <inttypes.h>

/* `values`, over and over, as something that broadcasts to `shape`. */
static const fr_array *cycled(fr_scope *scope, const fr_array *values, fr_dims shape)
{
    int64_t count = fr_array_count(values);
    if (count == 1)
        return fr_reshape(scope, values, FR_NO_DIMS);
    if (fr_shape_equal(fr_shape_of(values), shape))
        return values;
    if (values->rank == 1 && shape.count == 1 && count > shape.values[0])
        return fr_narrowed(scope, values, 0, 0, shape.values[0]);
    return (count == fr_shape_size(shape) ? fr_reshape : fr_resize)(scope, values, shape);
}

/* An array with the shape of row[subscript]. A mask's places cost less than its elements, and the
 * assignment needs them anyway. */
static const fr_array *model_of(fr_scope *scope, const fr_array *row, const fr_subscript *subscript)
{
    const fr_array *key = subscript->kind == FR_SUBSCRIPT_ARRAY ? subscript->array : NULL;
    if (key && key->dtype != FR_BOOL)
        return key;
    if (!key || key->rank != 1)
        return fr_index(scope, row, subscript, 1);
    fr_array *places;
    return fr_nonzero(scope, key, &places) == FR_OK ? places : NULL;
}

static void assign_cycled(fr_scope *scope, const fr_array *row, const fr_subscript *subscript,
                          const fr_array *values)
{
    const fr_array *model = fr_array_count(values) == 1 ? values : model_of(scope, row, subscript);
    if (model)
        fr_assign_at(scope, row, subscript, 1, cycled(scope, values, fr_shape_of(model)));
}

static void assign_flat(fr_scope *scope, const fr_array *target, const fr_subscript *subscript,
                        const fr_array *values)
{
    if (!fr_check_pointer(scope, subscript, "the subscript") || !fr_check_writable(scope, target) ||
        fr_array_count(values) == 0)
        return;
    const fr_array *row = target->rank == 1 ? target : fr_reshape(scope, target, FR_SHAPE(-1));
    if (!row)
        return;
    assign_cycled(scope, row, subscript, values);
    if (row->storage != target->storage)
        fr_assign(scope, target, fr_reshape(scope, row, fr_shape_of(target)));
}

fr_status fr_assign_flat(fr_scope *scope, const fr_array *target, const fr_subscript *subscript,
                         const fr_array *values)
{
    if (!FR_ENTER(scope, "put", target, values))
        return fr_scope_status(scope);
    assign_flat(scope, target, subscript, values);
    return fr_leave_status(scope);
}

fr_status fr_put_mask(fr_scope *scope, const fr_array *target, const fr_array *mask,
                      const fr_array *values)
{
    if (!FR_ENTER(scope, "putmask", target, mask, values))
        return fr_scope_status(scope);
    fr_dims shape = fr_shape_of(target);
    if (fr_array_count(mask) != fr_array_count(target))
        fr_refuse(scope, FR_ERROR_VALUE, "got a mask of %" PRId64 " for %" PRId64 " elements",
                  fr_array_count(mask), fr_array_count(target));
    else if (fr_check_writable(scope, target) && fr_array_count(values) > 0)
        fr_assign(scope, target,
                  fr_where(scope, cycled(scope, mask, shape),
                           fr_as_dtype(scope, cycled(scope, values, shape), target->dtype),
                           target));
    return fr_leave_status(scope);
}

/* ---- Diagonals ---- */

/* A view of array[i, i, ...] that can be written if `array` can. */
static fr_array *main_diagonal(fr_scope *scope, const fr_array *array)
{
    if (!array)
        return NULL;
    int64_t length = INT64_MAX, stride = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        length = fr_smaller(length, array->shape[axis]);
        stride += array->shape[axis] > 1 ? array->strides[axis] : 0;
    }
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    fr_view_builder_add(&builder, length, stride);
    return fr_view_of(scope, &builder.view);
}

static bool has_main_diagonal(const fr_array *array)
{
    for (int axis = 1; array->rank > 2 && axis < array->rank; axis++)
        if (array->shape[axis] != array->shape[0])
            return false;
    return array->rank >= 2;
}

fr_status fr_fill_diagonal(fr_scope *scope, const fr_array *target, const fr_array *values)
{
    if (!FR_ENTER(scope, "fill_diagonal", target, values))
        return fr_scope_status(scope);
    if (!has_main_diagonal(target))
        fr_refuse(scope, FR_ERROR_VALUE, "needs a matrix or axes of one extent, not shape %s",
                  fr_shape_show(fr_shape_of(target)).text);
    const fr_array *diagonal = main_diagonal(scope, target);
    if (diagonal && fr_check_writable(scope, target) && fr_array_count(values) > 0)
        fr_assign(scope, diagonal, cycled(scope, values, fr_shape_of(diagonal)));
    return fr_leave_status(scope);
}

static const fr_array *diagonal_matrix(fr_scope *scope, const fr_array *values, int64_t diagonal)
{
    int64_t count = fr_array_count(values), side;
    if (diagonal == INT64_MIN || __builtin_add_overflow(count, fr_magnitude(diagonal), &side))
        return fr_refuse(scope, FR_ERROR_VALUE, "the result is too big: its size overflows");
    fr_dims shape = FR_SHAPE(side, side);
    const fr_array *matrix =
        fr_zeros_like(scope, values, &(fr_overrides){.shape = &shape, .order = FR_ORDER_C});
    const fr_array *part =
        diagonal == 0 ? matrix
                      : fr_narrowed(scope, matrix, diagonal > 0, fr_magnitude(diagonal), count);
    fr_assign(scope, main_diagonal(scope, part), cycled(scope, values, FR_SHAPE(count)));
    return matrix;
}

fr_array *fr_diagonal_matrix(fr_scope *scope, const fr_array *values, int64_t diagonal)
{
    if (!FR_ENTER(scope, "diagflat", values))
        return NULL;
    return fr_leave(scope, diagonal_matrix(scope, values, diagonal));
}

/* ---- Flat indices and coordinates ---- */

static const fr_array *as_indices(fr_scope *scope, const fr_array *indices)
{
    if (fr_holds_fractions(indices->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "indices must be integers, not %s",
                         fr_dtype_name(indices->dtype));
    return fr_as_dtype(scope, indices, FR_INT64);
}

static const fr_array *within(fr_scope *scope, const fr_array *indices, int64_t extent)
{
    if (!(indices = as_indices(scope, indices)) || fr_array_count(indices) == 0)
        return indices;
    fr_interval range;
    bool is_known = fr_known_range(indices, &range) && range.least >= 0 && range.greatest < extent;
    if (!is_known && !fr_range_measure(scope, indices, &range))
        return NULL;
    if (range.least < 0 || range.greatest >= extent)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the index %" PRId64 " lies outside [0, %" PRId64 ")",
                         range.least < 0 ? range.least : range.greatest, extent);
    return indices;
}

static const fr_array *flat_indices(fr_scope *scope, const fr_array *const *coordinates,
                                    fr_dims shape)
{
    const fr_array *flat = NULL;
    for (int axis = 0; axis < shape.count; axis++) {
        const fr_array *own = within(scope, coordinates[axis], shape.values[axis]);
        flat = axis == 0 ? own
                         : fr_add(scope,
                                  fr_multiply(scope, flat, fr_int(scope, shape.values[axis])), own);
    }
    return shape.count > 1 ? flat : flat ? fr_positive(scope, flat) : fr_int(scope, 0);
}

fr_array *fr_ravel_indices(fr_scope *scope, const fr_array *const *coordinates, fr_dims shape)
{
    if (!fr_enter(scope, "ravel_multi_index", NULL, 0))
        return NULL;
    if (!fr_check_shape(scope, shape) || !fr_enter(scope, NULL, coordinates, shape.count))
        return fr_leave(scope, NULL);
    return fr_leave(scope, fr_leave(scope, flat_indices(scope, coordinates, shape)));
}

static void unravel(fr_scope *scope, const fr_array *indices, fr_dims shape, fr_array **coordinates)
{
    const fr_array *rest = within(scope, indices, fr_shape_size(shape));
    for (int axis = shape.count - 1; axis > 0; axis--) {
        const fr_array *extent = fr_int(scope, shape.values[axis]);
        fr_array *quotient = fr_floor_divide(scope, rest, extent);
        coordinates[axis] = fr_subtract(scope, rest, fr_multiply(scope, quotient, extent));
        rest = coordinates[axis - 1] = quotient;
    }
    if (shape.count == 1)
        coordinates[0] = fr_positive(scope, rest);
}

fr_status fr_unravel_indices(fr_scope *scope, const fr_array *indices, fr_dims shape,
                             fr_array **coordinates)
{
    int count = shape.count <= FR_MAX_RANK ? shape.count : 0;
    if (!FR_ENTER(scope, "unravel_index", indices))
        return fr_clear_results(scope, coordinates, count);
    if (!fr_check_shape(scope, shape) || !fr_check_pointer(scope, coordinates, "the results"))
        return fr_leave_several(scope, coordinates, count);
    unravel(scope, indices, shape, coordinates);
    return fr_leave_several(scope, coordinates, count);
}

static const fr_array *chosen(fr_scope *scope, const fr_array *numbers,
                              const fr_array *const *choices, int count)
{
    if (!fr_check_pointer(scope, numbers, "an array"))
        return NULL;
    if (count == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs at least one choice");
    fr_place place;
    if (!(numbers = within(scope, numbers, count)) ||
        !fr_place_of_all(scope, choices, count, &place) || !fr_place_join(scope, &place, numbers))
        return NULL;
    fr_dtype dtype = fr_dtype_within(place.queue, fr_promote_arrays(choices, count));
    const fr_array *result = fr_adapted(scope, choices[0], place.queue, dtype);
    for (int k = count > 1; k < count; k++)
        result = fr_where(scope, fr_equal(scope, numbers, fr_int(scope, k)),
                          fr_adapted(scope, choices[k], place.queue, dtype), result);
    return result;
}

fr_array *fr_choose(fr_scope *scope, const fr_array *numbers, const fr_array *const *choices,
                    int count)
{
    if (!fr_enter(scope, "choose", choices, count))
        return NULL;
    return fr_leave(scope, chosen(scope, numbers, choices, count));
}
