/* OpenCL's queues, launches and events, and the back end's table. */
#include "backend/opencl/opencl.h"

#include "backend/opencl/parts.h"
#include "core/error.h"

/* Only a size that the user chose can be too large. It is not refused beforehand, since a driver
 * may run larger groups than it says. */
static fr_status check_launch(void *device, const fr_launch *run, cl_int result, fr_error *error)
{
    if (result == CL_INVALID_WORK_GROUP_SIZE || result == CL_OUT_OF_RESOURCES) {
        int limit = fr_opencl_max_group_size(device, run->kernel);
        if (run->group_size > limit)
            return fr_fail(error, FR_ERROR_VALUE,
                           "a kernel has groups of %d threads, but %s allows %d for that kernel",
                           run->group_size, ((fr_opencl_device *)device)->info.name, limit);
    }
    return fr_opencl_check(result, "clEnqueueNDRangeKernel", error);
}

static fr_status start_kernel(void *device, cl_command_queue queue, const fr_launch *run,
                              fr_error *error)
{
    cl_uint next = 0;
    for (int i = 0; i < run->buffer_count; i++) {
        const fr_buffer *buffer = &run->buffers[i];
        FR_TRY(FR_CL(error, clSetKernelArg, run->kernel, next++, sizeof(cl_mem), &buffer->handle));
        FR_TRY(FR_CL(error, clSetKernelArg, run->kernel, next++, sizeof(int64_t), &buffer->offset));
    }
    if (run->word_count > 0)
        FR_TRY(FR_CL(error, clSetKernelArg, run->kernel, next,
                     (size_t)run->word_count * sizeof(int64_t), run->words));
    size_t group_size = (size_t)run->group_size;
    size_t threads = (size_t)run->groups * group_size;
    cl_int result = fr_cl.clEnqueueNDRangeKernel(queue, run->kernel, 1, NULL, &threads, &group_size,
                                                 0, NULL, NULL);
    FR_TRY(check_launch(device, run, result, error));
    return FR_CL(error, clFlush, queue);
}

static fr_status launch(void *device, void *queue, const fr_launch *run, fr_error *error)
{
    fr_status status =
        fr_opencl_take_from_host(device, queue, run->buffers, run->buffer_count, error);
    if (status == FR_OK)
        status = start_kernel(device, queue, run, error);
    return fr_opencl_hand_back(device, queue, status, error);
}

static fr_status create_queue(void *handle, void **queue, fr_error *error)
{
    const fr_opencl_device *device = handle;
    cl_int result;
    *queue =
        fr_cl.clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &result);
    return fr_opencl_check(result, "clCreateCommandQueue", error);
}

static void free_queue(void *device, void *queue)
{
    (void)device;
    fr_cl.clReleaseCommandQueue(queue);
}

static fr_status finish(void *device, void *queue, fr_error *error)
{
    (void)device;
    return FR_CL(error, clFinish, queue);
}

static void free_event(void *device, void *event)
{
    (void)device;
    fr_cl.clReleaseEvent(event);
}

static fr_status record_event(void *device, void *queue, void **event, fr_error *error)
{
    FR_TRY(FR_CL(error, clEnqueueMarkerWithWaitList, queue, 0, NULL, event));
    /* Until it is flushed, another queue could wait for the event for ever. */
    fr_status status = FR_CL(error, clFlush, queue);
    if (status != FR_OK)
        free_event(device, *event);
    return status;
}

static fr_status poll_event(void *device, void *event, bool wait, bool *is_done, fr_error *error)
{
    (void)device;
    if (wait)
        FR_TRY(FR_CL(error, clWaitForEvents, 1, &event));
    cl_int state;
    FR_TRY(FR_CL(error, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                 &state, NULL));
    if (state < 0)
        return fr_opencl_check(state, "the work before an event", error);
    *is_done = state == CL_COMPLETE;
    return FR_OK;
}

static fr_status follow_event(void *device, void *queue, void *event, fr_error *error)
{
    (void)device;
    return FR_CL(error, clEnqueueBarrierWithWaitList, queue, 1, &event, NULL);
}

static fr_status time_of(cl_event event, int64_t *nanoseconds, fr_error *error)
{
    return FR_CL(error, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END,
                 sizeof *nanoseconds, nanoseconds, NULL);
}

static fr_status time_events(void *device, void *start, void *end, double *seconds, fr_error *error)
{
    (void)device;
    int64_t started, ended;
    FR_TRY(time_of(start, &started, error));
    FR_TRY(time_of(end, &ended, error));
    *seconds = (double)(ended - started) * 1e-9;
    return FR_OK;
}

const fr_backend fr_opencl_backend = {
    .size = sizeof(fr_backend),
    .version = FR_BACKEND_VERSION,
    .name = "opencl",
    .dialect = FR_DIALECT_OPENCL,
    .enumerate = fr_opencl_enumerate,
    .describe = fr_opencl_describe,
    .open = fr_opencl_open,
    .compile = fr_opencl_compile,
    .free_kernel = fr_opencl_free_kernel,
    .launch = launch,
    .allocate = fr_opencl_allocate,
    .deallocate = fr_opencl_deallocate,
    .upload = fr_opencl_upload,
    .download = fr_opencl_download,
    .copy = fr_opencl_copy,
    .map = fr_opencl_map,
    .unmap = fr_opencl_unmap,
    .create_queue = create_queue,
    .free_queue = free_queue,
    .finish = finish,
    .record_event = record_event,
    .free_event = free_event,
    .poll_event = poll_event,
    .follow_event = follow_event,
    .time_events = time_events,
    .max_group_size = fr_opencl_max_group_size,
    .compiles_concurrently = true,
    .is_cached = fr_opencl_is_cached,
};
