/* The scatter routines, and their steps on a GPU. Only the last step changes the target. */
#include "algorithms/scatter/scatter.h"

#include "algorithms/host.h"
#include "algorithms/sort/word_sort.h"
#include "algorithms/versions.h"

enum {
    NODE_CHILDREN = 32,
    FEW_PLACES = 1 << 22, /* claims on this many places take little memory... */
    PLACES_PER_INDEX = 16 /* ...and on this many, about as much as sorting does */
};

/* Real dtypes of one size share it. */
static fr_step_kernel moving_kernel(const char *entry, fr_dtype dtype)
{
    if (fr_dtype_kind(dtype) == FR_KIND_FLOAT)
        dtype = fr_unsigned_like(dtype);
    return (fr_step_kernel){
        .file = "algorithms/kernels/scatter.h", .entry = entry, .dtype = dtype, .items = 1};
}

static void scatter_step(fr_steps *steps, const fr_routine_call *call, fr_step_kernel kernel,
                         int64_t tasks, int level, const fr_buffer *buffers, int buffer_count)
{
    const fr_operand *target = &call->result, *values = &call->operands[1];
    fr_step_launch(steps, kernel, fr_groups_for(steps, tasks), buffers, buffer_count,
                   FR_SCALARS(values->shape[0], values->shape[1], target->strides[0],
                              target->strides[1], values->strides[0], values->strides[1], level));
}

typedef struct sorted_indices {
    fr_buffer indices, origins;
} sorted_indices;

static sorted_indices sort_indices(fr_steps *steps, const fr_routine_call *call)
{
    int64_t count = call->operands[0].shape[0];
    sorted_indices sorted;
    sorted.indices = fr_step_memory(steps, count, sizeof(int64_t));
    sorted.origins = fr_step_memory(steps, count, sizeof(int64_t));
    /* The bits that can hold `places` also tell -1 from every index. */
    int key_bits = fr_bit_length((uint64_t)call->result.shape[0]);
    fr_sort_steps(steps, &(fr_sort_request){.dtype = FR_UINT64,
                                            .rows = 1,
                                            .length = count,
                                            .key_bytes = (int)fr_divide_up(key_bits, 8),
                                            .source = call->operands[0].buffer,
                                            .sorted = &sorted.indices,
                                            .positions = &sorted.origins});
    return sorted;
}

static void write_steps(fr_steps *steps, const fr_routine_call *call)
{
    const fr_operand *target = &call->result, *values = &call->operands[1];
    int64_t places = target->shape[0], count = values->shape[0], tasks = fr_operand_count(values);
    int64_t most_claims =
        steps->queue->device->info.max_allocation_bytes / (int64_t)sizeof(int32_t);
    if (count > INT32_MAX ||
        places > fr_smaller(fr_larger(FEW_PLACES, count * PLACES_PER_INDEX), most_claims)) {
        sorted_indices sorted = sort_indices(steps, call);
        scatter_step(steps, call, moving_kernel("write_last", target->dtype), tasks, 0,
                     FR_BUFFERS(target->buffer, values->buffer, sorted.indices, sorted.origins));
        return;
    }
    fr_buffer indices = call->operands[0].buffer;
    fr_buffer claims = fr_step_memory(steps, places, sizeof(int32_t));
    scatter_step(steps, call, moving_kernel("clear_claims", FR_INT64), count, 0,
                 FR_BUFFERS(claims, indices));
    scatter_step(steps, call, moving_kernel("make_claims", FR_INT64), count, 0,
                 FR_BUFFERS(claims, indices));
    scatter_step(steps, call, moving_kernel("write_claimed", target->dtype), tasks, 0,
                 FR_BUFFERS(target->buffer, values->buffer, indices, claims));
}

static void fold_steps(fr_steps *steps, const fr_routine_call *call)
{
    const fr_operand *target = &call->result, *values = &call->operands[1];
    int64_t count = values->shape[0], width = values->shape[1];
    fr_op op = (fr_op)call->parameters[FR_SCATTER_OP];
    fr_step_kernel kernel = {
        "algorithms/kernels/scatter.h", "fold_level", target->dtype, NODE_CHILDREN, true, op};
    sorted_indices sorted = sort_indices(steps, call);
    fr_buffer partials = fr_step_memory(steps, fr_divide_up(count, NODE_CHILDREN - 1) * width,
                                        fr_dtype_size(target->dtype));
    int levels = 0;
    if (fr_op_regroups(op, target->dtype))
        for (int64_t nodes = count / NODE_CHILDREN; nodes > 0; nodes /= NODE_CHILDREN)
            scatter_step(steps, call, kernel, nodes * width, ++levels,
                         FR_BUFFERS(partials, values->buffer, sorted.indices, sorted.origins));
    kernel.entry = "fold_runs";
    scatter_step(
        steps, call, kernel, count * width, levels,
        FR_BUFFERS(target->buffer, values->buffer, sorted.indices, sorted.origins, partials));
}

static const fr_versions writing = {
    .host = fr_host_scatter, .steps = write_steps, .is_scatter = true};
static const fr_versions folding = {
    .host = fr_host_scatter_fold, .steps = fold_steps, .is_scatter = true};
static const fr_versions applying = {.host = fr_host_scatter_apply, .is_scatter = true};

const fr_routine fr_scatter_routine = {"scatter", fr_versions_prepare, fr_versions_run, &writing};
const fr_routine fr_scatter_fold_routine = {"scatter_fold", fr_versions_prepare, fr_versions_run,
                                            &folding};
const fr_routine fr_scatter_apply_routine = {"scatter_apply", fr_versions_prepare, fr_versions_run,
                                             &applying};
