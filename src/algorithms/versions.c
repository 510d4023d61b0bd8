#include "algorithms/versions.h"

#include "algorithms/host.h"
#include "core/error.h"
#include "host/long_work.h"

#include <stdlib.h>

enum {
    WORK_PER_ELEMENT = 24 /* of the result and the operands; roughly, for any routine */
};

bool fr_runs_steps(const fr_device *device)
{
    fr_dialect dialect = device->target.dialect;
    return device->target.is_gpu && (dialect == FR_DIALECT_CUDA || dialect == FR_DIALECT_OPENCL);
}

static bool has_kernels(const fr_routine_call *call)
{
    return call->routine->versions->steps && fr_runs_steps(call->queue->device);
}

static bool has_nothing_to_do(const fr_routine_call *call)
{
    return fr_operand_count(&call->result) == 0 ||
           (call->routine->versions->is_scatter && fr_operand_count(&call->operands[0]) == 0);
}

static size_t host_workspace(const fr_routine_call *call)
{
    const fr_versions *versions = call->routine->versions;
    return versions->host_workspace ? versions->host_workspace(call) : 0;
}

fr_status fr_routine_request(const fr_routine_call *call, fr_error *error)
{
    const fr_versions *versions = call->routine->versions;
    if (!versions || has_nothing_to_do(call) || !has_kernels(call))
        return FR_OK;
    return fr_steps_request(versions->steps, call, error);
}

fr_status fr_versions_prepare(const fr_routine_call *call, fr_workspace_sizes *sizes,
                              fr_error *error)
{
    if (has_nothing_to_do(call))
        return FR_OK;
    if (has_kernels(call))
        return fr_steps_prepare(call->routine->versions->steps, call, sizes, error);
    if (call->queue->device->is_host)
        sizes->bytes[0] = host_workspace(call);
    return FR_OK;
}

static void call_host_version(void *context)
{
    const fr_routine_call *call = context;
    call->routine->versions->host(call);
}

/* Scatter only these of the indices, and their rows of values. */
static fr_status scatter_slice(void *context, int64_t first, int64_t end, int64_t work,
                               fr_error *error)
{
    (void)error;
    fr_routine_call slice = *(const fr_routine_call *)context;
    fr_operand parts[] = {slice.operands[0], slice.operands[1]};
    int64_t shape[] = {end - first, parts[1].shape[1]};
    for (fr_operand *part = parts; part < parts + FR_COUNT_OF(parts); part++) {
        part->shape = shape;
        part->buffer.offset += first * part->strides[0] * (int64_t)fr_dtype_size(part->dtype);
    }
    slice.operands = parts;
    fr_work_whole(work, call_host_version, &slice);
    return FR_OK;
}

static fr_status run_on_host(fr_routine_call call, fr_error *error)
{
    bool is_scatter = call.routine->versions->is_scatter;
    int64_t work = is_scatter ? 0 : WORK_PER_ELEMENT * fr_operand_count(&call.result);
    for (int i = 0; i < call.operand_count; i++)
        work += WORK_PER_ELEMENT * fr_operand_count(&call.operands[i]);
    if (call.routine->versions->host_work)
        work = call.routine->versions->host_work(&call);
    if (is_scatter)
        return fr_work_in_slices(
            &(fr_sliced_work){call.operands[0].shape[0], work, 1, scatter_slice, &call},
            &call.progress->tasks_done, error);
    if (fr_host_address(call.result.buffer) != fr_host_address(call.operands[0].buffer))
        return fr_work_stoppably(work, call_host_version, &call, error);
    fr_work_whole(work, call_host_version, &call);
    return FR_OK;
}

/* The memory from an operand's lowest element to its highest, on the device and in a host copy. */
typedef struct mirror {
    fr_buffer original, copy;
    size_t bytes;
} mirror;

/* Carve room for a copy of `operand`, and point the operand at it. */
static mirror move_to_host(fr_carver *carver, fr_operand *operand)
{
    int64_t size = (int64_t)fr_dtype_size(operand->dtype), below = 0, span = size;
    for (int axis = 0; axis < operand->rank; axis++) {
        int64_t reach = (operand->shape[axis] - 1) * operand->strides[axis] * size;
        below -= fr_smaller(reach, 0);
        span += fr_magnitude(reach);
    }
    if (fr_operand_count(operand) == 0)
        below = span = 0;
    mirror memory = {.original = {operand->buffer.handle, operand->buffer.offset - below},
                     .copy = fr_carve(carver, span, 1),
                     .bytes = (size_t)span};
    operand->buffer = (fr_buffer){memory.copy.handle, memory.copy.offset + below};
    return memory;
}

static fr_status fill_mirror(fr_queue *queue, mirror memory, fr_error *error)
{
    if (memory.bytes == 0)
        return FR_OK;
    return fr_queue_download(queue, fr_host_address(memory.copy), memory.original, memory.bytes,
                             error);
}

/* Run the host's version in the memory of `carver`; while that has no buffer, only measure it. */
static fr_status run_on_copies(const fr_routine_call *call, fr_carver *carver, fr_error *error)
{
    const fr_versions *versions = call->routine->versions;
    bool is_measuring = !carver->buffer.handle;
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call on_host = *call;
    on_host.operands = operands;
    fr_buffer workspace = fr_carve(carver, (int64_t)host_workspace(call), 1);
    on_host.workspace = &workspace;
    for (int i = 0; i < call->operand_count; i++) {
        operands[i] = call->operands[i];
        mirror memory = move_to_host(carver, &operands[i]);
        if (!is_measuring)
            FR_TRY(fill_mirror(call->queue, memory, error));
    }
    mirror result = move_to_host(carver, &on_host.result);
    if (is_measuring)
        return FR_OK;
    if (versions->is_scatter)
        FR_TRY(fill_mirror(call->queue, result, error));
    on_host.progress = &(fr_progress){0};
    FR_TRY(run_on_host(on_host, error));
    return fr_queue_upload(call->queue, result.original, fr_host_address(result.copy), result.bytes,
                           error);
}

static fr_status run_through_host(const fr_routine_call *call, fr_error *error)
{
    fr_carver measure = {0};
    FR_TRY(run_on_copies(call, &measure, error));
    fr_carver carver = {.buffer = {.handle = aligned_alloc(64, measure.used)}};
    if (!carver.buffer.handle)
        return fr_fail(error, FR_ERROR_MEMORY, "%s: cannot allocate %zu bytes on the host",
                       call->routine->name, measure.used);
    fr_status status = run_on_copies(call, &carver, error);
    free(carver.buffer.handle);
    return status;
}

fr_status fr_versions_run(const fr_routine_call *call, fr_error *error)
{
    if (has_nothing_to_do(call))
        return FR_OK;
    if (has_kernels(call))
        return fr_steps_run(call->routine->versions->steps, call, error);
    if (!call->queue->device->is_host)
        return run_through_host(call, error);
    return run_on_host(*call, error);
}
