/* Recording elementwise operations, conversions, concatenations and gathers. */
#include "core/error.h"
#include "core/inlining.h"
#include "core/operation.h"
#include "core/user_op.h"
#include "exec/bounds.h"
#include "fuse/fusion.h"
#include "record/immediate.h"
#include "record/ranges.h"

static fr_node *new_memory(const fr_result *result, int64_t count, fr_error *error)
{
    int64_t bytes = count * (int64_t)fr_dtype_size(result->dtype);
    fr_block *block;
    if (fr_block_allocate(result->queue, result->kind, bytes, &block, error) != FR_OK)
        return NULL;
    fr_node *node = fr_node_of_block(block, result->dtype, bytes);
    if (!node)
        fr_fail_memory(error);
    return node;
}

fr_array *fr_record_empty(const fr_result *result, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    return fr_result_array(result, new_memory(result, space.count, error), error);
}

fr_array *fr_record_count(const fr_result *result, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    if (fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;
    return fr_submit_result(fr_result_node(FR_NODE_COUNT, result, &space, 0, 0, error), result,
                            error);
}

fr_array *fr_record_value(const fr_result *result, fr_scalar element, fr_error *error)
{
    fr_array *array = fr_array_constant(result->queue, result->dtype, element);
    if (array)
        array->kind = result->kind;
    else
        fr_fail_memory(error);
    return array;
}

/* The one element that `loop` makes of the inputs, as a constant. */
static fr_array *constant_of(const fr_result *result, fr_loop loop, const fr_input *inputs,
                             int count, fr_error *error)
{
    fr_scalar element = {{0}};
    fr_run_loop(loop, &element, 1, inputs, count);
    return fr_record_value(result, element, error);
}

static fr_node *run_now(const fr_result *result, const fr_space *space, fr_loop loop,
                        const fr_input *inputs, int count, fr_error *error)
{
    fr_node *node = new_memory(result, space->count, error);
    if (node)
        fr_run_loop(loop, node->block->handle, space->count, inputs, count);
    return node;
}

static fr_node *elementwise_node(fr_node_kind kind, const fr_result *result, const fr_space *space,
                                 const fr_input *inputs, int count, fr_error *error)
{
    if (fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;
    fr_node *node = fr_result_node(kind, result, space, count, 0, error);
    for (int k = 0; node && k < count; k++)
        fr_connect(node, k, &inputs[k]);
    return node;
}

static fr_array *mapped(const fr_result *result, fr_op op, const fr_array *const *operands,
                        fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    int arity = fr_op_arity(op);
    fr_input inputs[FR_MAX_ARITY];
    /* A user's code runs only on the device that it was compiled for. */
    bool has_only_constants = !fr_op_is_users(op) || result->queue->device->is_host;
    for (int k = 0; k < arity; k++) {
        if (fr_input_over(&inputs[k], operands[k], &space, result->queue, error) != FR_OK)
            return NULL;
        has_only_constants &= !operands[k]->storage;
    }
    bool is_immediate;
    if (fr_choose_immediate(result->queue, space.count, inputs, arity, &is_immediate, error))
        return NULL;

    fr_dtype computed = operands[arity - 1]->dtype;
    if (result->is_value && (is_immediate || has_only_constants))
        return constant_of(result, fr_op_loop(op, computed), inputs, arity, error);
    if (is_immediate)
        return fr_result_array(
            result, run_now(result, &space, fr_op_loop(op, computed), inputs, arity, error), error);
    fr_node *node = elementwise_node(FR_NODE_APPLY, result, &space, inputs, arity, error);
    if (node)
        node->op = op;
    return fr_submit_result(node, result, error);
}

FR_INLINES_CALLS fr_array *fr_record_map(const fr_result *result, fr_op op,
                                         const fr_array *const *operands, fr_error *error)
{
    fr_array *array = mapped(result, op, operands, error);
    if (array && fr_has_intervals(array->dtype))
        fr_infer_range(array, op, operands);
    return array;
}

static fr_array *with_range_of(const fr_array *source, fr_array *array)
{
    if (array)
        fr_inherit_range(array, source);
    return array;
}

static bool is_all_of_source(const fr_result *result, const fr_space *space, const fr_input *input)
{
    const fr_node *source = input->source;
    return source && !input->is_exported && input->view.dtype == result->dtype &&
           source->memory == result->kind && input->view.offset == 0 &&
           source->bytes == space->count * (int64_t)fr_dtype_size(result->dtype) &&
           fr_view_is_packed(&input->view);
}

fr_node *fr_converted(const fr_result *result, const fr_space *space, fr_input *input,
                      bool may_share, fr_error *error)
{
    if (may_share && is_all_of_source(result, space, input)) {
        fr_node_hold(input->source);
        return input->source;
    }
    fr_loop cast = fr_cast_loop(input->view.dtype, result->dtype);
    bool is_immediate;
    if (fr_choose_immediate(result->queue, space->count, input, 1, &is_immediate, error) != FR_OK)
        return NULL;
    if (is_immediate)
        return run_now(result, space, cast, input, 1, error);
    if (!input->source) {
        fr_scalar value = {{0}};
        fr_run_loop(cast, &value, 1, input, 1);
        input->constant = value;
        input->view.dtype = result->dtype;
    }
    return fr_submit(elementwise_node(FR_NODE_CONVERT, result, space, input, 1, error), error);
}

fr_array *fr_record_convert(const fr_result *result, const fr_array *source, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    fr_input input;
    if (fr_input_over(&input, source, &space, result->queue, error) != FR_OK)
        return NULL;
    if (result->is_value) {
        bool is_immediate;
        if (fr_choose_immediate(result->queue, 1, &input, 1, &is_immediate, error) != FR_OK)
            return NULL;
        if (is_immediate || !source->storage)
            return constant_of(result, fr_cast_loop(source->dtype, result->dtype), &input, 1,
                               error);
    }
    return with_range_of(
        source, fr_result_array(result, fr_converted(result, &space, &input, true, error), error));
}

/* Give up on an unpublished node, and return NULL. */
static fr_array *abandon(fr_node *node)
{
    fr_node_discard(node);
    return NULL;
}

/* The pieces of a concatenation. */
typedef struct piece_list {
    const fr_array *const *arrays;
    int64_t count;
    int filled; /* how many are not empty */
    int axis;   /* of the arrays */
    int along;  /* the same, among the axes of the result's space */
} piece_list;

/* Take piece `i` as an input, which leaves `space` with that piece's shape. */
static fr_status input_of_piece(fr_input *input, const piece_list *pieces, int64_t i,
                                fr_space *space, fr_queue *queue, fr_error *error)
{
    space->shape[pieces->along] = pieces->arrays[i]->shape[pieces->axis];
    return fr_input_over(input, pieces->arrays[i], space, queue, error);
}

/* Decide whether to join at the call. If the pieces are too many to fuse, each counts as an
 * operation of its own, so only their mean size has to be small. */
static fr_status choose_joining_now(const piece_list *pieces, fr_space space, fr_queue *queue,
                                    bool *is_immediate, fr_error *error)
{
    int64_t count = space.count / (pieces->filled > FR_MOST_FUSED_PIECES ? pieces->filled : 1);
    *is_immediate = fr_is_small(queue, count);
    for (int64_t i = 0; i < pieces->count && *is_immediate; i++) {
        fr_input input;
        FR_TRY(input_of_piece(&input, pieces, i, &space, queue, error));
        FR_TRY(fr_choose_immediate(queue, count, &input, 1, is_immediate, error));
    }
    return FR_OK;
}

static fr_array *join_now(const fr_result *result, const piece_list *pieces, fr_space *space,
                          fr_error *error)
{
    int64_t strides[FR_MAX_RANK];
    fr_view to = {result->dtype, space->rank, 0, space->shape, strides};
    fr_view_pack(&to);
    fr_node *node = new_memory(result, space->count, error);
    for (int64_t i = 0; node && i < pieces->count; i++) {
        fr_input input;
        if (input_of_piece(&input, pieces, i, space, result->queue, error) != FR_OK) {
            fr_node_release(node);
            return NULL;
        }
        if (to.shape[pieces->along] > 0)
            fr_copy_input(node->block->handle, &to, &input);
        to.offset += to.shape[pieces->along] * strides[pieces->along];
    }
    return fr_result_array(result, node, error);
}

static fr_array *join_later(const fr_result *result, const piece_list *pieces, fr_space *space,
                            fr_error *error)
{
    if (fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;
    fr_node *node = fr_result_node(FR_NODE_CONCAT, result, space, pieces->filled, 0, error);
    if (!node)
        return NULL;
    node->axis = pieces->along;
    for (int64_t i = 0, edge = 0; i < pieces->count; i++) {
        if (pieces->arrays[i]->shape[pieces->axis] == 0)
            continue;
        fr_input input;
        if (input_of_piece(&input, pieces, i, space, result->queue, error) != FR_OK)
            return abandon(node);
        fr_connect(node, (int)edge++, &input);
    }
    return fr_submit_result(node, result, error);
}

fr_array *fr_record_concat(const fr_result *result, const fr_array *const *pieces, int64_t count,
                           int axis, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    int filled = 0;
    const fr_array *last = NULL;
    for (int64_t i = 0; i < count; i++) {
        filled += pieces[i]->shape[axis] > 0;
        last = pieces[i]->shape[axis] > 0 ? pieces[i] : last;
    }
    if (filled == 1)
        return fr_record_convert(result, last, error);

    piece_list list = {pieces, count, filled, axis};
    while (space.axes[list.along] != axis)
        list.along++;
    bool is_immediate;
    if (choose_joining_now(&list, space, result->queue, &is_immediate, error) != FR_OK)
        return NULL;
    return is_immediate ? join_now(result, &list, &space, error)
                        : join_later(result, &list, &space, error);
}

static fr_array *gathered(const fr_result *result, const fr_array *source,
                          const fr_gather_axis *axes, int count, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    if (space.rank + count > FR_MAX_VARIABLES) {
        fr_fail(error, FR_ERROR_VALUE, "too many index arrays for a result of %d axes", space.rank);
        return NULL;
    }
    if (fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;
    fr_node *node = fr_result_node(FR_NODE_GATHER, result, &space, count + 1, count, error);
    for (int k = 0; node && k <= count; k++) {
        fr_input input;
        if (fr_input_over(&input, k ? axes[k - 1].indices : source, &space, result->queue, error))
            return abandon(node);
        fr_connect(node, k, &input);
    }
    for (int k = 0; node && k < count; k++) {
        fr_view *view = &node->edges[0].view;
        view->shape[view->rank] = axes[k].extent;
        view->strides[view->rank++] = axes[k].extent > 1 ? axes[k].stride : 0;
    }
    return with_range_of(source, fr_submit_result(node, result, error));
}

/* If the indices only count, as from arange, make `source` take their steps instead. */
static bool absorb_steps(fr_array *source, const fr_gather_axis *axis)
{
    const fr_array *indices = axis->indices;
    if (!indices->storage || fr_version_of(indices->storage)->kind != FR_NODE_COUNT)
        return false;
    source->offset += indices->offset * axis->stride;
    for (int k = 0; k < indices->rank; k++)
        if (indices->shape[k] > 1)
            source->strides[source->rank - indices->rank + k] += indices->strides[k] * axis->stride;
    return true;
}

fr_array *fr_record_gather(const fr_result *result, const fr_array *source,
                           const fr_gather_axis *axes, int count, fr_error *error)
{
    int64_t strides[FR_MAX_RANK];
    for (int axis = 0; axis < source->rank; axis++)
        strides[axis] = source->strides[axis];
    fr_array moved = *source;
    moved.strides = strides;
    fr_gather_axis others[FR_MAX_RANK];
    int left = 0;
    for (int k = 0; k < count; k++)
        if (!absorb_steps(&moved, &axes[k]))
            others[left++] = axes[k];
    return left > 0 ? gathered(result, &moved, others, left, error)
                    : fr_record_convert(result, &moved, error);
}
