/* Advanced indexing: reading is a gather, and writing a scatter. */
#include "algorithms/scatter/scatter.h"
#include "core/operation.h"
#include "ops/common/order.h"
#include "ops/indexing/selection.h"

/* Where an axis of the subspace lies in the result. */
static int axis_of_subspace(const fr_advanced_index *advanced, int axis)
{
    return axis < advanced->position ? axis : axis + advanced->broadcast_rank;
}

/* NumPy makes the broadcast axes the slowest, in the indices' order of axes. The subspace keeps its
 * own order. */
static void order_as_numpy(const fr_advanced_index *advanced, int8_t *order)
{
    const fr_array *indices[FR_MAX_RANK], *subspace = &advanced->subspace.view;
    for (int k = 0; k < advanced->count; k++)
        indices[k] = advanced->axes[k].indices;
    int8_t room[FR_MAX_RANK];
    const int8_t *axes =
        fr_array_count(subspace) == 1
            ? fr_order_of_operands(indices, advanced->count, advanced->broadcast_rank, room)
            : NULL;
    for (int k = 0; k < advanced->broadcast_rank; k++)
        *order++ = (int8_t)(advanced->position + (axes ? axes[k] : k));
    fr_strides_sort(subspace->rank, subspace->strides, room);
    for (int k = 0; k < subspace->rank; k++)
        *order++ = (int8_t)axis_of_subspace(advanced, room[k]);
}

fr_array *fr_gather_advanced(fr_scope *scope, const fr_advanced_index *advanced, bool in_c_order)
{
    const fr_array *subspace = &advanced->subspace.view;
    fr_dims shape = {advanced->rank, advanced->shape};
    fr_result result = fr_result_at(advanced->place, subspace->dtype, shape);
    int8_t order[FR_MAX_RANK];
    if (!in_c_order && advanced->rank > 1) {
        order_as_numpy(advanced, order);
        result.order = order;
    }
    if (!fr_check_result(scope, &result))
        return NULL;
    if (fr_shape_size(shape) == 0)
        return fr_made(scope, fr_record_empty(&result, &scope->error));

    fr_view_builder source;
    fr_view_builder_start(&source, subspace);
    fr_view_builder_add_axes(&source, subspace, 0, advanced->position);
    for (int axis = 0; axis < advanced->broadcast_rank; axis++)
        fr_view_builder_add(&source, advanced->broadcast_shape[axis], 0);
    fr_view_builder_add_axes(&source, subspace, advanced->position, subspace->rank);

    fr_gather_axis axes[FR_MAX_RANK];
    for (int k = 0; k < advanced->count; k++) {
        axes[k] = advanced->axes[k];
        const fr_array *indices = fr_adapted(scope, axes[k].indices, result.queue, FR_INT64);
        axes[k].indices = fr_with_unit_axes(scope, indices, advanced->axes[k].indices->rank,
                                            subspace->rank - advanced->position);
        if (!axes[k].indices)
            return NULL;
    }
    return fr_made(scope,
                   fr_record_gather(&result, &source.view, axes, advanced->count, &scope->error));
}

/* The scatter routine sees a matrix of rows, and one index for each row that it writes. */
typedef struct rows {
    fr_view_builder matrix;
    const fr_array *indices;
} rows;

/* How many of the last axes of the subspace make up one row. Sets the row's width and stride. */
static int find_row(const fr_array *subspace, int64_t *width, int64_t *stride)
{
    *width = *stride = 1;
    for (int axis = subspace->rank - 1; axis >= 0; axis--) {
        if (subspace->shape[axis] == 1)
            continue;
        if (*width == 1)
            *stride = subspace->strides[axis];
        else if (subspace->strides[axis] != *stride * *width)
            return subspace->rank - 1 - axis;
        *width *= subspace->shape[axis];
    }
    return subspace->rank;
}

/* Offsets in memory, and the bounds on them. */
typedef struct offsets {
    const fr_array *sum; /* NULL before the first term */
    int64_t lowest, highest;
} offsets;

static void add_term(fr_scope *scope, offsets *offsets, fr_gather_axis term)
{
    int64_t reach = (term.extent - 1) * term.stride;
    *(reach < 0 ? &offsets->lowest : &offsets->highest) += reach;
    const fr_array *moved = term.indices;
    if (term.stride != 1)
        moved = fr_multiply(scope, moved, fr_int(scope, term.stride));
    offsets->sum = offsets->sum ? fr_add(scope, offsets->sum, moved) : moved;
}

/* Start a row at every place in memory, and index them by offset: over the broadcast shape, and
 * then the first `outer` axes of the subspace. */
static void index_by_offset(fr_scope *scope, const fr_advanced_index *advanced, int outer,
                            rows *rows)
{
    const fr_array *subspace = &advanced->subspace.view;
    offsets offsets = {NULL, 0, 0};
    for (int k = 0; k < advanced->count; k++)
        add_term(scope, &offsets, advanced->axes[k]);
    for (int axis = 0; axis < outer && offsets.sum; axis++) {
        offsets.sum = fr_with_unit_axes(scope, offsets.sum, offsets.sum->rank, 1);
        const fr_array *steps = fr_counting(scope, advanced->place, subspace->shape[axis]);
        add_term(scope, &offsets,
                 (fr_gather_axis){steps, subspace->shape[axis], subspace->strides[axis]});
    }
    rows->indices = offsets.lowest == 0
                        ? offsets.sum
                        : fr_subtract(scope, offsets.sum, fr_int(scope, offsets.lowest));
    rows->matrix.view.offset += offsets.lowest;
    fr_view_builder_add(&rows->matrix, offsets.highest - offsets.lowest + 1, 1);
}

/* `value` with a row for each index. */
static const fr_array *as_rows(fr_scope *scope, const fr_advanced_index *advanced,
                               const fr_array *value, int64_t width)
{
    int8_t order[FR_MAX_RANK];
    for (int k = 0; k < advanced->broadcast_rank; k++)
        order[k] = (int8_t)(advanced->position + k);
    for (int k = 0; k < advanced->subspace.view.rank; k++)
        order[advanced->broadcast_rank + k] = (int8_t)axis_of_subspace(advanced, k);
    if (!value->storage)
        value = fr_packed(scope, value, value->dtype);
    value = fr_stretched(scope, value, (fr_dims){advanced->rank, advanced->shape});
    return fr_reshape(scope, fr_permuted(scope, value, order), FR_SHAPE(-1, width));
}

static const fr_routine *routine_for(fr_op op, fr_dtype computed, fr_dtype stored)
{
    bool is_fold =
        fr_op_arity(op) == 2 && computed == stored && fr_op_result(op, computed) == stored;
    return is_fold ? &fr_scatter_fold_routine : &fr_scatter_apply_routine;
}

bool fr_scatter_advanced(fr_scope *scope, const fr_advanced_index *advanced, const fr_array *value,
                         const fr_op *op)
{
    if (fr_shape_size((fr_dims){advanced->rank, advanced->shape}) == 0)
        return true;
    const fr_array *subspace = &advanced->subspace.view;
    int64_t width, stride;
    int outer = subspace->rank - find_row(subspace, &width, &stride);
    rows rows;
    fr_view_builder_start(&rows.matrix, subspace);
    if (advanced->count == 1 && outer == 0) {
        rows.indices = advanced->axes[0].indices;
        fr_view_builder_add(&rows.matrix, advanced->axes[0].extent, advanced->axes[0].stride);
    } else {
        index_by_offset(scope, advanced, outer, &rows);
    }
    fr_view_builder_add(&rows.matrix, width, stride);

    const fr_array *indices = fr_adapted(scope, rows.indices, subspace->queue, FR_INT64);
    const fr_array *operands[] = {
        fr_packed(scope, fr_reshape(scope, indices, FR_SHAPE(-1)), FR_INT64),
        as_rows(scope, advanced, value, width)};
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SCATTER_OP] = op ? *op : 0};
    const fr_routine *routine =
        op ? routine_for(*op, value->dtype, subspace->dtype) : &fr_scatter_routine;
    return scope->status == FR_OK &&
           fr_succeeded(scope, fr_record_routine_into(&rows.matrix.view, routine, parameters,
                                                      operands, 2, &scope->error));
}
