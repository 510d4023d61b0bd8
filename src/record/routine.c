/* Recording routines and matrix products, whose operands are always in memory when they run. */
#include "core/assert.h"
#include "core/error.h"
#include "exec/bounds.h"
#include "exec/evaluate.h"
#include "record/input.h"

#include <string.h>

/* The operands as inputs, and the copies that some of them needed. */
typedef struct operand_list {
    fr_input inputs[FR_ROUTINE_OPERANDS];
    fr_array *copies[FR_ROUTINE_OPERANDS];
    int count;
} operand_list;

static void free_copies(operand_list *list)
{
    for (int k = 0; k < list->count; k++)
        fr_array_free(list->copies[k]);
}

/* Take an array as a view of its version, even if that is a fill. */
static fr_status input_in_memory(fr_input *input, const fr_array *array, fr_queue *queue,
                                 fr_error *error)
{
    fr_node *version = fr_version_of(array->storage);
    input->source = version;
    input->is_exported = fr_array_is_exported(array);
    input->view = fr_array_elements(array);
    bool is_elsewhere = fr_node_is_pending(version) && version->queue != queue;
    return is_elsewhere ? fr_evaluate(&version, 1, error) : FR_OK;
}

/* Whether to copy an operand so that the routine can change `target` in place. An exported target
 * may alias any exported operand. Otherwise only an operand in the target's storage matters, and
 * copying it is cheaper than letting the planner copy the whole storage. */
static bool is_in_the_way(const fr_array *array, const fr_array *target)
{
    const fr_node *memory = fr_version_of(target->storage);
    if (fr_array_is_exported(target))
        return fr_array_is_exported(array);
    return fr_version_of(array->storage) == memory &&
           fr_array_count(array) < memory->bytes / (int64_t)fr_dtype_size(array->dtype);
}

/* An operand that has no memory on the device, or is in the way of `target`, is copied. */
static fr_status add_operand(operand_list *list, const fr_array *array, fr_queue *queue,
                             const fr_array *target, fr_error *error)
{
    fr_array *copy = NULL;
    if (!array->storage || array->queue->device != queue->device ||
        (target && is_in_the_way(array, target))) {
        fr_result packed = {queue, FR_MEMORY_DEVICE, array->dtype, array->rank, array->shape};
        copy = fr_record_convert(&packed, array, error);
        if (!copy)
            return error->status;
    }
    FR_ASSERT(list->count < FR_ROUTINE_OPERANDS);
    list->copies[list->count] = copy;
    return input_in_memory(&list->inputs[list->count++], copy ? copy : array, queue, error);
}

/* An unpublished node that keeps the result's own axes. `target` is the array that the routine
 * updates, or NULL. */
static fr_node *routine_node(const fr_result *result, const fr_array *target,
                             const fr_array *const *operands, int count, operand_list *list,
                             fr_error *error)
{
    fr_input old;
    int rank = result->rank;
    list->count = 0;
    for (int k = 0; k < count; k++) {
        if (add_operand(list, operands[k], result->queue, target, error) != FR_OK)
            return NULL;
        rank = operands[k]->rank > rank ? operands[k]->rank : rank;
    }
    if ((target && input_in_memory(&old, target, result->queue, error) != FR_OK) ||
        fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;

    fr_space space = {.rank = result->rank, .count = 1};
    for (int axis = 0; axis < result->rank; axis++)
        space.count *= space.shape[axis] = result->shape[axis];
    int first = target != NULL;
    fr_node *node =
        fr_result_node(FR_NODE_ROUTINE, result, &space, first + count, rank - result->rank, error);
    if (node && target)
        fr_connect(node, 0, &old);
    for (int k = 0; node && k < count; k++)
        fr_connect(node, first + k, &list->inputs[k]);
    return node;
}

static void set_routine(fr_node *node, const fr_routine *routine, const int64_t *parameters)
{
    node->routine = routine;
    if (parameters)
        memcpy(node->parameters, parameters, sizeof node->parameters);
}

fr_array *fr_record_routine(const fr_result *result, const fr_routine *routine,
                            const int64_t parameters[FR_ROUTINE_PARAMETERS],
                            const fr_array *const *operands, int count, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    operand_list list;
    fr_node *node = routine_node(result, NULL, operands, count, &list, error);
    if (node) {
        set_routine(node, routine, parameters);
        fr_result_strides(result, node->place.strides);
    }
    fr_array *array = fr_submit_result(node, result, error);
    free_copies(&list);
    return array;
}

fr_status fr_record_routine_into(const fr_array *target, const fr_routine *routine,
                                 const int64_t parameters[FR_ROUTINE_PARAMETERS],
                                 const fr_array *const *operands, int count, fr_error *error)
{
    if (fr_array_count(target) == 0)
        return FR_OK;
    fr_result result = {target->queue, target->storage->kind, target->dtype, target->rank,
                        target->shape};
    operand_list list;
    fr_node *node = routine_node(&result, target, operands, count, &list, error);
    if (node)
        set_routine(node, routine, parameters);
    fr_status status = node ? fr_submit_update(target->storage, node, error) : error->status;
    free_copies(&list);
    return status;
}

fr_array *fr_record_product(const fr_result *result, const fr_array *a, const fr_array *b,
                            unsigned options, fr_error *error)
{
    fr_space space;
    fr_space_of(&space, result);
    if (space.count == 0)
        return fr_record_empty(result, error);
    operand_list list;
    list.count = 0;
    fr_node *node = NULL;
    if (add_operand(&list, a, result->queue, NULL, error) == FR_OK &&
        add_operand(&list, b, result->queue, NULL, error) == FR_OK &&
        fr_bound_pending(result->queue, error) == FR_OK)
        node = fr_result_node(FR_NODE_PRODUCT, result, &space, 2, a->rank - space.rank, error);
    if (node) {
        node->options = options;
        fr_connect(node, 0, &list.inputs[0]);
        fr_connect(node, 1, &list.inputs[1]);
    }
    fr_array *array = fr_submit_result(node, result, error);
    free_copies(&list);
    return array;
}
