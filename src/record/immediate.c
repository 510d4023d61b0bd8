#include "record/immediate.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "core/operation.h"
#include "exec/evaluate.h"
#include "ferrule/shape.h"

#include <string.h>

/* A small operation on part of a pending array computes the whole array, up to this size: a loop
 * that takes the array row by row will soon have needed all of it. */
enum {
    LARGEST_COMPUTED_FOR_A_PART = 8 << 20
};

enum {
    MOST_BUILT_IN_OPERANDS = 3,

    /* The fewest elements that are worth a call of fr_copy_strided. */
    SHORTEST_DENSE_RUN = 8,
    SHORTEST_STRIDED_RUN = 32
};

/* Operands that are not packed are packed here. The engine lock guards it. */
static _Alignas(64) fr_scalar staging[FR_MAX_ARITY][FR_LARGEST_IMMEDIATE];

/* Likewise, those that fr_map_converting converts. */
static _Alignas(64) fr_scalar converted[MOST_BUILT_IN_OPERANDS][FR_LARGEST_IMMEDIATE];

static bool is_worth_computing_whole(const fr_node *node)
{
    int64_t count = node->bytes / (int64_t)fr_dtype_size(node->place.dtype);
    return !fr_is_small(node->queue, count) && !node->is_reduction_input &&
           (!fr_node_can_fuse(node) || node->bytes <= LARGEST_COMPUTED_FOR_A_PART);
}

fr_status fr_choose_immediate(const fr_queue *queue, int64_t count, const fr_input *inputs,
                              int input_count, bool *is_immediate, fr_error *error)
{
    fr_node *pending[FR_MAX_ARITY];
    int pending_count = 0;
    *is_immediate = fr_is_small(queue, count);
    for (int k = 0; k < input_count && *is_immediate; k++) {
        if (inputs[k].source && fr_node_is_pending(inputs[k].source)) {
            pending[pending_count++] = inputs[k].source;
            *is_immediate = is_worth_computing_whole(inputs[k].source);
        }
    }
    return *is_immediate && pending_count > 0 ? fr_evaluate(pending, pending_count, error) : FR_OK;
}

static const char *first_element(const fr_input *input)
{
    if (!input->source)
        return (const char *)&input->constant;
    FR_ASSERT(!fr_node_is_pending(input->source) && input->source->on_host);
    return (const char *)input->source->block->handle +
           input->view.offset * (int64_t)fr_dtype_size(input->view.dtype);
}

/* The axis to copy in runs: the last, unless it is short. */
static int axis_of_runs(const fr_view *view, const int64_t *from_strides)
{
    int best = view->rank - 1;
    bool is_dense = view->strides[best] == 1 && from_strides[best] == 1;
    int64_t enough = is_dense ? SHORTEST_DENSE_RUN : SHORTEST_STRIDED_RUN;
    for (int axis = best - 1; axis >= 0; axis--)
        if (view->shape[best] < enough && view->shape[axis] > view->shape[best])
            best = axis;
    return best;
}

static bool is_transposition(const fr_view *to, const int64_t *from_strides)
{
    return to->rank == 2 && to->strides[1] == 1 && from_strides[0] == 1 && from_strides[1] > 1 &&
           fr_smaller(to->shape[0], to->shape[1]) > FR_WIDEST_ROW;
}

static bool are_both_packed(const fr_view *to, const int64_t *from_strides)
{
    int64_t stride = 1;
    for (int axis = to->rank - 1; axis >= 0; stride *= to->shape[axis--])
        if (to->strides[axis] != stride || from_strides[axis] != stride)
            return false;
    return true;
}

static void copy_view(char *to, const fr_view *view, const char *from, const int64_t *from_strides)
{
    int64_t size = (int64_t)fr_dtype_size(view->dtype);
    if (view->rank == 0) {
        fr_copy_element(to, from, (size_t)size);
        return;
    }
    if (view->rank > 1 && are_both_packed(view, from_strides)) {
        memmove(to, from, (size_t)fr_view_bytes(view));
        return;
    }
    if (is_transposition(view, from_strides)) {
        fr_transpose(to, view->strides[0] * size, from, from_strides[1] * size, view->shape[1],
                     view->shape[0], (size_t)size);
        return;
    }
    int run = axis_of_runs(view, from_strides);
    int64_t place[FR_MAX_RANK];
    for (int axis = 0; axis < view->rank; axis++)
        place[axis] = 0;
    for (int64_t to_offset = 0, from_offset = 0;;) {
        fr_copy_strided(to + to_offset * size, view->strides[run], from + from_offset * size,
                        from_strides[run], size, view->shape[run]);
        int axis = view->rank - 1;
        for (; axis >= 0 && (axis == run || place[axis] == view->shape[axis] - 1); axis--) {
            to_offset -= place[axis] * view->strides[axis];
            from_offset -= place[axis] * from_strides[axis];
            place[axis] = 0;
        }
        if (axis < 0)
            return;
        place[axis]++;
        to_offset += view->strides[axis];
        from_offset += from_strides[axis];
    }
}

void fr_copy_input(void *memory, const fr_view *to, const fr_input *from)
{
    static const int64_t standing_still[FR_MAX_RANK];
    copy_view((char *)memory + to->offset * (int64_t)fr_dtype_size(to->dtype), to,
              first_element(from), from->source ? from->view.strides : standing_still);
}

/* Returns the strides of the packed copy in `strides`. */
static void pack(void *to, const fr_input *input, int64_t *strides)
{
    fr_view packed = {input->view.dtype, input->view.rank, 0, input->view.shape, strides};
    FR_ASSERT(fr_view_count(&packed) <= FR_LARGEST_IMMEDIATE);
    fr_view_pack(&packed);
    fr_copy_input(to, &packed, input);
}

void fr_write_input(void *memory, const fr_view *to, const fr_input *from)
{
    int64_t strides[FR_MAX_RANK];
    pack(staging[0], from, strides);
    copy_view((char *)memory + to->offset * (int64_t)fr_dtype_size(to->dtype), to,
              (const char *)staging[0], strides);
}

static inline const void *packed_in(void *room, const fr_input *input)
{
    if (fr_view_is_packed(&input->view))
        return first_element(input);
    int64_t strides[FR_MAX_RANK];
    pack(room, input, strides);
    return room;
}

const void *fr_packed_input(const fr_input *input)
{
    return packed_in(staging[0], input);
}

static bool is_uniform(const fr_input *input)
{
    for (int axis = 0; input->source && axis < input->view.rank; axis++)
        if (input->view.strides[axis] != 0)
            return false;
    return true;
}

/* Point `operands` at the inputs' elements, and return which are uniform, as an fr_loop takes them.
 */
static inline unsigned stage(const void **operands, const fr_input *inputs, int input_count)
{
    unsigned uniform = 0;
    for (int k = 0; k < input_count; k++) {
        bool is_one_element = is_uniform(&inputs[k]);
        uniform |= (unsigned)is_one_element << k;
        operands[k] =
            is_one_element ? first_element(&inputs[k]) : packed_in(staging[k], &inputs[k]);
    }
    return uniform;
}

void fr_run_loop(fr_loop loop, void *out, int64_t count, const fr_input *inputs, int input_count)
{
    const void *operands[FR_MAX_ARITY];
    unsigned uniform = stage(operands, inputs, input_count);
    loop(out, operands, uniform, count);
}

bool fr_can_map_converting(const fr_result *result, const fr_array *const *operands,
                           const fr_dtype *dtypes, int count)
{
    int64_t size = fr_shape_size((fr_dims){result->rank, result->shape});
    bool can = result->rank > 0 && size > 0 && fr_is_small(result->queue, size);
    for (int k = 0; can && k < count; k++) {
        const fr_array *operand = operands[k];
        can =
            !operand->storage || (operand->queue == result->queue && fr_is_stored(operand) &&
                                  (operand->dtype == dtypes[k] || fr_array_count(operand) == size));
    }
    return can;
}

fr_array *fr_map_converting(const fr_result *result, fr_op op, const fr_array *const *operands,
                            const fr_dtype *dtypes, fr_error *error)
{
    fr_array *array = fr_record_empty(result, error);
    if (!array)
        return NULL;
    fr_space space;
    fr_space_of(&space, result);
    int arity = fr_op_arity(op);
    fr_input inputs[FR_MAX_ARITY];
    for (int k = 0; k < arity; k++) /* which can fail only for work that is pending or elsewhere */
        fr_input_over(&inputs[k], operands[k], &space, result->queue, error);

    const void *elements[FR_MAX_ARITY];
    unsigned uniform = stage(elements, inputs, arity);
    for (int k = 0; k < arity; k++) {
        if (operands[k]->dtype == dtypes[k])
            continue;
        fr_loop cast = fr_cast_loop(operands[k]->dtype, dtypes[k]);
        cast(converted[k], &elements[k], 0, uniform >> k & 1 ? 1 : space.count);
        elements[k] = converted[k];
    }
    void *out = fr_version_of(array->storage)->block->handle;
    fr_op_loop(op, dtypes[arity - 1])(out, elements, uniform, space.count);
    return array;
}
