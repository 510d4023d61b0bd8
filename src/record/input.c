#include "record/input.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "core/settings.h"
#include "exec/evaluate.h"
#include "record/access.h"
#include "record/direct.h"
#include "record/immediate.h"

static int axis_at(const fr_result *result, int place)
{
    return result->order ? result->order[place] : place;
}

void fr_space_of(fr_space *space, const fr_result *result)
{
    space->rank = 0;
    space->array_rank = result->rank;
    space->count = 1;
    for (int place = 0; place < result->rank; place++) {
        int axis = axis_at(result, place);
        if (result->shape[axis] == 1)
            continue;
        space->axes[space->rank] = (int8_t)axis;
        space->shape[space->rank++] = result->shape[axis];
        space->count *= result->shape[axis];
    }
}

fr_status fr_input_of(fr_input *input, const fr_array *array, fr_queue *queue, fr_error *error)
{
    input->source = NULL;
    input->constant = array->constant;
    input->is_exported = fr_array_is_exported(array);
    input->view = fr_array_elements(array);
    if (!array->storage)
        return FR_OK;

    fr_node *version = fr_version_of(array->storage);
    if (fr_node_is_fill(version) && version->place.dtype == array->dtype) {
        input->constant = version->edges[0].constant;
        return FR_OK;
    }
    if (array->queue->device != queue->device) {
        /* It is placeless: one element, which is on the other device only by default. */
        fr_array element = *array;
        element.rank = 0;
        input->constant = (fr_scalar){{0}};
        return fr_read(&element, &input->constant, error);
    }
    input->source = version;
    bool is_elsewhere = fr_node_is_pending(version) && version->queue != queue;
    return is_elsewhere ? fr_evaluate(&version, 1, error) : FR_OK;
}

fr_status fr_input_over(fr_input *input, const fr_array *array, fr_space *space, fr_queue *queue,
                        fr_error *error)
{
    FR_TRY(fr_input_of(input, array, queue, error));
    int missing = space->array_rank - array->rank;
    for (int i = 0; i < space->rank; i++) {
        int axis = space->axes[i] - missing;
        input->strides[i] = axis < 0 || array->shape[axis] == 1 ? 0 : array->strides[axis];
    }
    input->view.rank = space->rank;
    input->view.shape = space->shape;
    input->view.strides = input->strides;
    return FR_OK;
}

fr_node *fr_result_node(fr_node_kind kind, const fr_result *result, const fr_space *space,
                        int edge_count, int extra_axes, fr_error *error)
{
    fr_node *node = fr_node_new(kind, result->queue, result->kind, space->rank, edge_count,
                                space->rank + extra_axes);
    if (!node) {
        fr_fail_memory(error);
        return NULL;
    }
    node->is_reduction_input = result->is_reduction_input;
    node->place.dtype = result->dtype;
    node->bytes = space->count * (int64_t)fr_dtype_size(result->dtype);
    for (int axis = 0; axis < space->rank; axis++)
        node->place.shape[axis] = space->shape[axis];
    fr_view_pack(&node->place);
    return node;
}

void fr_connect(fr_node *node, int edge, const fr_input *input)
{
    fr_edge *made = &node->edges[edge];
    FR_ASSERT(edge < node->edge_count && !made->reader);
    made->source = input->source;
    made->constant = input->constant;
    made->view.dtype = input->view.dtype;
    made->view.rank = input->view.rank;
    made->view.offset = input->view.offset;
    for (int axis = 0; axis < input->view.rank; axis++) {
        made->view.shape[axis] = input->view.shape[axis];
        made->view.strides[axis] = input->view.strides[axis];
    }
    node->is_due |= input->is_exported || (input->source && input->source->is_due);
}

bool fr_is_small_and_ready(const fr_node *node)
{
    if (!fr_is_small(node->queue, fr_view_count(&node->place)))
        return false;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
        if (edge->source && (fr_node_is_pending(edge->source) ||
                             (node->kind != FR_NODE_GATHER &&
                              !fr_is_small(node->queue, fr_view_count(&edge->view)))))
            return false;
    return true;
}

fr_status fr_run_if_due(fr_node *node, bool is_small, fr_error *error)
{
    if (node->is_reduction_input || (fr_setting.fuse && !node->is_due && !is_small))
        return FR_OK;
    fr_queue *queue = node->queue;
    bool touches_export = node->is_due;
    FR_TRY(fr_evaluate(&node, 1, error));
    return touches_export ? fr_queue_finish(queue, error) : FR_OK;
}

fr_node *fr_publish_or_run(fr_node *node, fr_error *error)
{
    if (!fr_suits_direct_run(node)) {
        fr_node_publish(node);
    } else if (fr_run_directly(node, error) != FR_OK) {
        fr_node_discard(node);
        return NULL;
    }
    return node;
}

fr_node *fr_submit(fr_node *node, fr_error *error)
{
    if (!node || !fr_publish_or_run(node, error))
        return NULL;
    if (fr_node_is_pending(node) &&
        fr_run_if_due(node, fr_is_small_and_ready(node), error) != FR_OK) {
        fr_node_release(node);
        return NULL;
    }
    return node;
}

fr_array *fr_submit_result(fr_node *node, const fr_result *result, fr_error *error)
{
    return fr_result_array(result, fr_submit(node, error), error);
}

void fr_result_strides(const fr_result *result, int64_t *strides)
{
    int64_t stride = 1;
    for (int place = result->rank - 1; place >= 0; place--) {
        int axis = axis_at(result, place);
        strides[axis] = stride;
        stride *= fr_larger(result->shape[axis], 1);
    }
}

fr_array *fr_result_array(const fr_result *result, fr_node *node, fr_error *error)
{
    if (!node)
        return NULL;
    fr_array *array = fr_array_of_node(node, result->queue, result->rank);
    if (!array) {
        fr_fail_memory(error);
        return NULL;
    }
    array->dtype = result->dtype;
    for (int axis = 0; axis < result->rank; axis++)
        array->shape[axis] = result->shape[axis];
    fr_result_strides(result, array->strides);
    return array;
}
