/* Reshaping: as a view where strides allow it, and otherwise of a copy. */
#include "ops/common/operand.h"
#include "ops/common/order.h"

#include <inttypes.h>

/* Give the view the extents of `shape`, with a -1 worked out. */
static bool resolve_shape(fr_scope *scope, fr_view_builder *builder, fr_dims shape, int64_t size)
{
    if (!fr_check_dims(scope, shape))
        return false;
    int unknown = -1;
    for (int axis = 0; axis < shape.count; axis++) {
        bool is_unknown = shape.values[axis] == -1;
        if (is_unknown && unknown >= 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "only one dimension can be -1");
        unknown = is_unknown ? axis : unknown;
        fr_view_builder_add(builder, is_unknown ? 1 : shape.values[axis], 0);
    }
    if (!fr_check_shape(scope, fr_shape_of(&builder->view)))
        return false;
    int64_t known = fr_shape_size(fr_shape_of(&builder->view));
    if (unknown < 0 ? known != size : known == 0 || size % known != 0)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "cannot reshape an array of size %" PRId64 " into shape %s", size,
                         fr_shape_show(shape).text);
    if (unknown >= 0)
        builder->shape[unknown] = size / known;
    return true;
}

/* Find strides with which the view's shape visits the elements of `array`, which is not empty, in
 * the same order. From the fastest axis up, each new axis takes its share of a run of old axes that
 * act as one. False if a new axis would straddle two runs. */
static bool find_strides(fr_view_builder *builder, const fr_array *array, fr_order order)
{
    int direction = order == FR_ORDER_F ? 1 : -1;
    int old = order == FR_ORDER_F ? 0 : array->rank - 1;
    int axis = order == FR_ORDER_F ? 0 : builder->view.rank - 1;
    int64_t left = 1, stride = 1; /* the steps that remain in the run, and their size */
    for (; axis >= 0 && axis < builder->view.rank; axis += direction) {
        int64_t extent = builder->shape[axis];
        for (; left % extent != 0; old += direction) {
            if (array->shape[old] == 1)
                continue;
            if (left == 1)
                stride = array->strides[old];
            else if (array->strides[old] != stride * left)
                return false;
            left *= array->shape[old];
        }
        builder->strides[axis] = stride;
        stride *= extent;
        left /= extent;
    }
    return true;
}

static const fr_array *reshape(fr_scope *scope, const fr_array *array, fr_dims shape,
                               fr_order order, fr_copying copying)
{
    if (!fr_check_order(scope, order))
        return NULL;
    if ((unsigned)copying > FR_COPY_NEVER)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a choice of copying", (int)copying);
    if (array->rank == 0 && shape.count == 0 && copying != FR_COPY_ALWAYS)
        return array;
    order = fr_order_resolve(array, order) == FR_ORDER_F ? FR_ORDER_F : FR_ORDER_C;
    if (!(array = fr_viewable(scope, array)))
        return NULL;

    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    int64_t size = fr_array_count(array);
    if (!resolve_shape(scope, &builder, shape, size))
        return NULL;
    if (copying != FR_COPY_ALWAYS && size > 0 && find_strides(&builder, array, order))
        return fr_view_of(scope, &builder.view);
    if (copying == FR_COPY_NEVER && size > 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the strides allow no view of shape %s",
                         fr_shape_show(shape).text);

    if (size > 0 || copying == FR_COPY_ALWAYS) {
        const fr_array *copy = fr_copy_as(scope, array, &(fr_overrides){.order = order});
        if (!copy)
            return NULL;
        builder.view.storage = copy->storage;
        builder.view.offset = copy->offset;
        builder.view.flags = 0;
    }
    fr_shape_strides(fr_shape_of(&builder.view), order, builder.strides);
    return fr_view_of(scope, &builder.view);
}

fr_array *fr_reshape_with(fr_scope *scope, const fr_array *array, fr_dims shape, fr_order order,
                          fr_copying copying)
{
    if (!FR_ENTER(scope, "reshape", array))
        return NULL;
    return fr_leave(scope, reshape(scope, array, shape, order, copying));
}

fr_array *fr_reshape(fr_scope *scope, const fr_array *array, fr_dims shape)
{
    return fr_reshape_with(scope, array, shape, FR_ORDER_C, FR_COPY_IF_NEEDED);
}

/* `array` with its axes by falling size of stride. */
static const fr_array *in_memory_order(fr_scope *scope, const fr_array *array)
{
    int8_t axes[FR_MAX_RANK];
    fr_strides_sort(array->rank, array->strides, axes);
    return fr_permuted(scope, array, axes);
}

fr_array *fr_ravel(fr_scope *scope, const fr_array *array, fr_order order)
{
    if (!FR_ENTER(scope, "ravel", array))
        return NULL;
    const fr_array *row = order == FR_ORDER_K ? in_memory_order(scope, array) : array;
    row = row ? reshape(scope, row, FR_SHAPE(-1), order, FR_COPY_IF_NEEDED) : NULL;
    bool has_gaps = row && !fr_array_is_contiguous(row, FR_ORDER_C);
    return fr_leave(scope, has_gaps ? fr_copy(scope, row) : row);
}
