/* x[...], x[...] = value, take and take_along_axis. */
#include "core/operation.h"
#include "ops/indexing/indices.h"
#include "ops/indexing/masked_update.h"
#include "ops/indexing/selection.h"
#include "record/access.h"

static const fr_array *read_selection(fr_scope *scope, const fr_selection *selection,
                                      bool in_c_order)
{
    const fr_array *view = &selection->basic.view;
    if (selection->array_count == 0 && !selection->is_element)
        return fr_view_of(scope, view);
    if (selection->array_count == 0)
        return fr_finish_value(fr_made(scope, fr_snapshot(view, &scope->error)), fr_place_of(view));
    fr_advanced_index advanced;
    if (!fr_resolve_advanced(scope, selection, &advanced))
        return NULL;
    fr_array *gathered = fr_gather_advanced(scope, &advanced, in_c_order);
    return selection->is_element ? fr_finish_value(gathered, advanced.place) : gathered;
}

static const fr_array *indexed(fr_scope *scope, const fr_array *array,
                               const fr_subscript *subscripts, int count, bool in_c_order)
{
    if (array && (array->flags & FR_ARRAY_VALUE)) {
        if (count == 0)
            return array;
        array = fr_viewable(scope, array);
    }
    fr_selection selection;
    if (!array || !fr_select(scope, array, subscripts, count, &selection))
        return NULL;
    return read_selection(scope, &selection, in_c_order);
}

fr_array *fr_index(fr_scope *scope, const fr_array *array, const fr_subscript *subscripts,
                   int count)
{
    if (!FR_ENTER(scope, "index", array))
        return NULL;
    return fr_leave(scope, indexed(scope, array, subscripts, count, false));
}

/* Find the offset of the element at `place`, whose indices may count back. */
static inline bool locate(fr_scope *scope, const fr_array *array, fr_dims place, int64_t *offset)
{
    if (place.count != array->rank)
        return fr_refuse(scope, FR_ERROR_INDEX, "got %d indices for a %d-d array", place.count,
                         array->rank);
    if (place.count > 0 && !place.values)
        return fr_refuse(scope, FR_ERROR_VALUE, "got NULL for the indices");
    *offset = array->offset;
    for (int axis = 0; axis < place.count; axis++) {
        int64_t index = place.values[axis], extent = array->shape[axis];
        if (index < -extent || index >= extent) {
            fr_refuse_index(scope, index, axis, extent);
            return false;
        }
        *offset += (index < 0 ? index + extent : index) * array->strides[axis];
    }
    return true;
}

fr_status fr_element_to_host(fr_scope *scope, const fr_array *array, fr_dims place, void *to)
{
    if (!FR_ENTER(scope, "index", array))
        return fr_scope_status(scope);
    int64_t offset;
    if (fr_check_pointer(scope, to, "the destination") && locate(scope, array, place, &offset))
        fr_succeeded(scope, fr_read_element(array, offset, to, &scope->error));
    return fr_leave_status(scope);
}

fr_status fr_assign_element(fr_scope *scope, const fr_array *target, fr_dims place,
                            const fr_number *number)
{
    if (!FR_ENTER(scope, "assign", target))
        return fr_scope_status(scope);
    int64_t offset;
    fr_array weak;
    fr_scalar element;
    if (fr_check_pointer(scope, number, "the number") && fr_check_writable(scope, target) &&
        locate(scope, target, place, &offset) && fr_number_describe(scope, number, &weak) &&
        fr_constant_convert(scope, &weak, target->dtype, &element))
        fr_succeeded(scope, fr_write_element(target, offset, &element, &scope->error));
    return fr_leave_status(scope);
}

/* `value` as it is written to elements of `target` that make up `shape`. NumPy lets it have extra
 * leading axes of extent 1. A constant goes in *room. */
static const fr_array *assignable(fr_scope *scope, const fr_array *value, const fr_array *target,
                                  fr_dims shape, fr_array *room)
{
    int extra = 0;
    while (value->rank - extra > shape.count && value->shape[extra] == 1)
        extra++;
    if (value->rank > 0 &&
        !fr_shape_broadcasts_to((fr_dims){value->rank - extra, value->shape + extra}, shape))
        return fr_refuse(scope, FR_ERROR_VALUE, "could not broadcast shape %s into shape %s",
                         fr_shape_show(fr_shape_of(value)).text, fr_shape_show(shape).text);
    if (extra > 0) {
        fr_view_builder builder;
        fr_view_builder_start(&builder, value);
        fr_view_builder_add_axes(&builder, value, extra, value->rank);
        value = fr_view_of(scope, &builder.view);
    }
    return fr_adapted_in(scope, value, target->queue, target->dtype, room);
}

static bool are_same_view(const fr_array *a, const fr_array *b)
{
    return a->storage == b->storage && a->offset == b->offset && a->dtype == b->dtype &&
           fr_shape_equal(fr_shape_of(a), fr_shape_of(b)) &&
           fr_shape_equal(fr_array_strides(a), fr_array_strides(b));
}

static bool write_view(fr_scope *scope, const fr_array *target, const fr_array *value)
{
    if (are_same_view(target, value))
        return true; /* how x[i] += y ends */
    fr_array room;
    value = assignable(scope, value, target, fr_shape_of(target), &room);
    return value && fr_succeeded(scope, fr_record_write(target, value, &scope->error));
}

/* One value under one mask needs neither the mask's positions nor a wait for their number. */
static bool write_masked(fr_scope *scope, const fr_selection *selection, const fr_array *value)
{
    const fr_array *target = &selection->basic.view, *mask = selection->arrays[0].array;
    int later_axes = target->rank - selection->arrays[0].axis - mask->rank;
    fr_array room;
    value = assignable(scope, value, target, FR_NO_DIMS, &room);
    mask = fr_with_unit_axes(scope, mask, mask->rank, later_axes);
    const fr_array *merged = fr_where(scope, mask, value, target);
    return merged && write_view(scope, target, merged);
}

/* The values are converted to `dtype`. */
static bool scatter(fr_scope *scope, const fr_array *target, const fr_selection *selection,
                    const fr_array *value, const fr_op *op, fr_dtype dtype)
{
    fr_advanced_index advanced;
    if (!fr_resolve_advanced(scope, selection, &advanced))
        return false;
    const fr_array model = {.queue = target->queue, .dtype = dtype};
    value = assignable(scope, value, &model, (fr_dims){advanced.rank, advanced.shape}, NULL);
    return value && fr_scatter_advanced(scope, &advanced, value, op);
}

static bool select_to_write(fr_scope *scope, const fr_array *target, const fr_subscript *subscripts,
                            int count, const fr_array *value, fr_selection *selection)
{
    fr_place place;
    return fr_check_writable(scope, target) &&
           fr_place_of_all(scope, FR_ARRAYS(target, value), &place) &&
           fr_select(scope, target, subscripts, count, selection);
}

/* All that `target[mask] = value` leaves in the target, if that takes no scatter. Otherwise NULL.
 */
static const fr_array *merged_by_mask(fr_scope *scope, const fr_array *target, const fr_array *mask,
                                      const fr_array *value)
{
    if (value->rank == 1 && value->shape[0] == fr_array_count(mask)) {
        const fr_array *positions = fr_true_positions(scope, mask);
        bool is_all_true = positions && positions->shape[0] == value->shape[0];
        return is_all_true ? fr_reshape(scope, value, fr_shape_of(mask)) : NULL;
    }
    const fr_array *everywhere = fr_unmasked(scope, value, mask);
    return everywhere ? fr_where(scope, mask, fr_as_dtype(scope, everywhere, target->dtype), target)
                      : NULL;
}

static bool assign_at(fr_scope *scope, const fr_array *target, const fr_subscript *subscripts,
                      int count, const fr_array *value)
{
    fr_selection selection;
    if (!select_to_write(scope, target, subscripts, count, value, &selection))
        return false;
    if (selection.array_count == 0)
        return write_view(scope, &selection.basic.view, value);

    const fr_array *first = selection.arrays[0].array;
    if (selection.array_count == 1 && first->dtype == FR_BOOL && first->rank > 0 &&
        fr_array_count(first) > 0 && fr_array_count(value) == 1)
        return write_masked(scope, &selection, value);
    const fr_array *view = &selection.basic.view;
    bool has_full_mask = selection.array_count == 1 && first->dtype == FR_BOOL &&
                         first->queue == view->queue && first->rank > 0 &&
                         fr_shape_equal(fr_shape_of(first), fr_shape_of(view));
    const fr_array *merged = has_full_mask ? merged_by_mask(scope, view, first, value) : NULL;
    if (merged)
        return write_view(scope, view, merged);
    return scope->status == FR_OK && scatter(scope, target, &selection, value, NULL, target->dtype);
}

fr_status fr_assign_at(fr_scope *scope, const fr_array *target, const fr_subscript *subscripts,
                       int count, const fr_array *value)
{
    if (!FR_ENTER(scope, "assign", target, value))
        return fr_scope_status(scope);
    assign_at(scope, target, subscripts, count, value);
    return fr_leave_status(scope);
}

fr_status fr_assign_number_at(fr_scope *scope, const fr_array *target,
                              const fr_subscript *subscripts, int count, const fr_number *number)
{
    if (!FR_ENTER(scope, "assign", target))
        return fr_scope_status(scope);
    fr_array weak;
    if (fr_check_pointer(scope, number, "the number") && fr_number_describe(scope, number, &weak))
        assign_at(scope, target, subscripts, count, &weak);
    return fr_leave_status(scope);
}

static bool update_at(fr_scope *scope, fr_op op, const fr_array *target,
                      const fr_subscript *subscripts, int count, const fr_array *value)
{
    if ((unsigned)op >= FR_OP_COUNT || fr_op_arity(op) != 2)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs an operation with two operands");
    if (!fr_op_takes(op, target->dtype) || fr_op_result(op, target->dtype) != target->dtype)
        return fr_refuse(scope, FR_ERROR_TYPE, "%s does not compute in %s", fr_op_name(op),
                         fr_dtype_name(target->dtype));
    fr_selection selection;
    if (!select_to_write(scope, target, subscripts, count, value, &selection))
        return false;
    if (selection.array_count > 0)
        return scatter(scope, target, &selection, value, &op, target->dtype);
    const fr_array *view = fr_view_of(scope, &selection.basic.view);
    value = assignable(scope, value, target, fr_shape_of(&selection.basic.view), NULL);
    return fr_update(scope, op, view, value) == FR_OK;
}

fr_status fr_update_at(fr_scope *scope, fr_op op, const fr_array *target,
                       const fr_subscript *subscripts, int count, const fr_array *value)
{
    if (!FR_ENTER(scope, "at", target, value))
        return fr_scope_status(scope);
    update_at(scope, op, target, subscripts, count, value);
    return fr_leave_status(scope);
}

static bool apply_at(fr_scope *scope, fr_op op, const fr_array *target,
                     const fr_subscript *subscripts, int count, const fr_array *value)
{
    if ((unsigned)op >= FR_OP_COUNT || fr_op_arity(op) != (value ? 2 : 1))
        return fr_refuse(scope, FR_ERROR_VALUE, "needs an operation with %s",
                         value ? "two operands" : "one operand, or else a value");
    value = value ? value : fr_bool(scope, false);
    fr_selection selection;
    if (!value || !select_to_write(scope, target, subscripts, count, value, &selection))
        return false;
    fr_dtype computed, promoted = fr_promote_arrays(FR_ARRAYS(target, value));
    const fr_dtype dtypes[] = {target->dtype, fr_is_weak(value) ? promoted : value->dtype};
    if (!fr_succeeded(scope, fr_op_resolve(op, dtypes, &computed, &scope->error)))
        return false;
    if (selection.array_count > 0)
        return scatter(scope, target, &selection, value, &op,
                       fr_dtype_within(target->queue, computed));
    const fr_array *view = fr_view_of(scope, &selection.basic.view);
    return fr_apply(scope, op, (const fr_array *[]){view, value},
                    &(fr_apply_options){.out = view, .casting = FR_CASTING_UNSAFE});
}

fr_status fr_apply_at(fr_scope *scope, fr_op op, const fr_array *target,
                      const fr_subscript *subscripts, int count, const fr_array *value)
{
    if (!FR_ENTER(scope, "at", target))
        return fr_scope_status(scope);
    apply_at(scope, op, target, subscripts, count, value);
    return fr_leave_status(scope);
}

fr_status fr_assign(fr_scope *scope, const fr_array *target, const fr_array *value)
{
    return fr_assign_at(scope, target, NULL, 0, value);
}

static const fr_array *take(fr_scope *scope, const fr_array *array, const fr_array *indices,
                            int axis)
{
    if (!(array = fr_with_axis_resolved(scope, array, &axis)))
        return NULL;
    if (fr_holds_fractions(indices->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "the indices must be integers, not %s",
                         fr_dtype_name(indices->dtype));
    if (indices->dtype == FR_BOOL && !(indices = fr_as_dtype(scope, indices, FR_INT64)))
        return NULL;
    fr_subscript subscripts[FR_MAX_RANK];
    for (int k = 0; k < axis; k++)
        subscripts[k] = FR_WHOLE;
    subscripts[axis] = FR_BY(indices);
    return indexed(scope, array, subscripts, axis + 1, true);
}

fr_array *fr_take(fr_scope *scope, const fr_array *array, const fr_array *indices, int axis)
{
    if (!FR_ENTER(scope, "take", array, indices))
        return NULL;
    return fr_leave(scope, take(scope, array, indices, axis));
}

static const fr_array *take_along_axis(fr_scope *scope, const fr_array *array,
                                       const fr_array *indices, int axis)
{
    if (!(array = fr_with_axis_resolved(scope, array, &axis)))
        return NULL;
    if (!fr_holds_integers(indices->dtype))
        return fr_refuse(scope, FR_ERROR_INDEX, "the indices must be integers, not %s",
                         fr_dtype_name(indices->dtype));
    if (indices->rank != array->rank)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d-d indices for a %d-d array", indices->rank,
                         array->rank);
    fr_subscript subscripts[FR_MAX_RANK];
    for (int k = 0; k < array->rank; k++) {
        const fr_array *along =
            k == axis ? indices : fr_counting(scope, fr_place_of(array), array->shape[k]);
        if (k != axis)
            along = fr_with_unit_axes(scope, along, 1, array->rank - 1 - k);
        if (!along)
            return NULL;
        subscripts[k] = FR_BY(along);
    }
    return indexed(scope, array, subscripts, array->rank, false);
}

fr_array *fr_take_along_axis(fr_scope *scope, const fr_array *array, const fr_array *indices,
                             int axis)
{
    if (!FR_ENTER(scope, "take_along_axis", array, indices))
        return NULL;
    return fr_leave(scope, take_along_axis(scope, array, indices, axis));
}
