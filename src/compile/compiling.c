/* Getting kernels compiled: as jobs of the compile service, or else by the caller, under the lock.
 */
#include "compile/parts.h"

#include <stdlib.h>

#include "core/counters.h"
#include "core/error.h"
#include "device/timeline.h"
#include "emit/emit.h"
#include "emit/user_op.h"

/* Returns false if out of memory. */
static bool write_source(fr_kernel *kernel)
{
    fr_dialect dialect = kernel->device->target.dialect;
    if (dialect == FR_DIALECT_IR && fr_kernel_is_from_ir(kernel))
        kernel->source = (fr_source){FR_KERNEL_ENTRY, .ir = &kernel->ir};
    else if (!kernel->source.text)
        kernel->source = (fr_source){FR_KERNEL_ENTRY, fr_emit(&kernel->ir, dialect, true)};
    return kernel->source.text || kernel->source.ir;
}

static void forget_source(fr_kernel *kernel)
{
    if (!fr_kernel_is_from_ir(kernel))
        return;
    free((char *)kernel->source.text);
    kernel->source.text = NULL;
}

/* Take what the back end has made, unless its groups are too large for it. Then the kernel is
 * narrowed, and has to be compiled again. */
static void accept(fr_kernel *kernel, void *handle)
{
    fr_ir_threads *threads = &kernel->ir.threads;
    fr_counted.kernels_compiled++;
    forget_source(kernel);
    kernel->group_limit = fr_device_group_limit(kernel->device, handle);
    kernel->is_compiled = threads->group_size <= kernel->group_limit || threads->is_size_chosen;
    kernel->handle = handle;
    if (!kernel->is_compiled) {
        fr_device_free_kernel(kernel->device, handle);
        *threads = fr_ir_narrowed(*threads, kernel->group_limit);
    }
}

/* ---- On the service's threads ---- */

static fr_status run_job(fr_future *job, fr_error *error)
{
    fr_kernel *kernel = FR_ITEM_OF(job, fr_kernel, job);
    const fr_device *device = kernel->device;
    return device->backend->compile(device->handle, &kernel->source, 1, &kernel->handle, error);
}

static fr_status run_jobs_together(fr_future *const *jobs, int count, fr_error *error)
{
    fr_source sources[FR_MOST_RUN_TOGETHER] = {0};
    void *handles[FR_MOST_RUN_TOGETHER];
    for (int k = 0; k < count; k++)
        sources[k] = FR_ITEM_OF(jobs[k], fr_kernel, job)->source;
    const fr_device *device = jobs[0]->kin;
    FR_TRY(device->backend->compile(device->handle, sources, count, handles, error));
    for (int k = 0; k < count; k++)
        FR_ITEM_OF(jobs[k], fr_kernel, job)->handle = handles[k];
    return FR_OK;
}

/* Text that is written by hand, ours or a user's, may leave macros behind. */
static bool can_share_program(const fr_kernel *kernel)
{
    return kernel->device->backend->compiles_together && fr_kernel_is_from_ir(kernel) &&
           !fr_has_user_ops(&kernel->ir);
}

/* Take the outcome of a job that has ended well. A failure stays, for one who waits to report. */
static void poll_job(fr_kernel *kernel)
{
    if (kernel->has_job && fr_future_is_done(&kernel->job) && kernel->job.error.status == FR_OK) {
        kernel->has_job = false;
        accept(kernel, kernel->handle);
    }
}

static fr_status start_job(fr_kernel *kernel, bool is_speculative, fr_error *error)
{
    poll_job(kernel);
    if (kernel->has_job && !is_speculative)
        fr_future_demand(&kernel->job);
    if (kernel->has_job || kernel->is_compiled)
        return FR_OK;
    FR_TRY(fr_device_open(kernel->device, error));
    if (!write_source(kernel))
        return fr_fail_memory(error);
    kernel->has_job = true;
    kernel->job.run = run_job;
    kernel->job.run_together = can_share_program(kernel) ? run_jobs_together : NULL;
    kernel->job.kin = kernel->device;
    kernel->job.delays_exit = true;
    kernel->job.is_speculative = is_speculative;
    fr_future_start(&kernel->job);
    return FR_OK;
}

/* Another thread that waits for the same job may take its outcome first, and even start the next.
 */
static fr_status await_job(fr_kernel *kernel, fr_error *error)
{
    FR_SPAN(FR_ACTIVITY_COMPILE, kernel->device, 0);
    FR_TRY(fr_future_wait(&kernel->job, error));
    poll_job(kernel);
    if (!kernel->has_job || !fr_future_is_done(&kernel->job) || kernel->job.error.status == FR_OK)
        return FR_OK;
    kernel->has_job = false;
    if (kernel->job.error.status == FR_ERROR_INTERRUPTED) /* by a fork, so start it again */
        return FR_OK;
    *error = kernel->job.error;
    return error->status;
}

/* ---- On the caller's thread ---- */

/* The kernels that one call of the back end compiles. */
typedef struct batch {
    fr_kernel **kernels;
    fr_source *sources;
    void **handles;
    int count;
} batch;

/* Returns false if out of memory. */
static bool add_to_batch(batch *batch, fr_kernel *kernel)
{
    for (int k = 0; k < batch->count; k++)
        if (batch->kernels[k] == kernel)
            return true;
    if (!write_source(kernel))
        return false;
    batch->kernels[batch->count] = kernel;
    batch->sources[batch->count++] = kernel->source;
    return true;
}

static fr_status compile_batch(batch *batch, fr_kernel *const *kernels, int count, fr_error *error)
{
    fr_device *device = kernels[0]->device;
    if (!batch->kernels || !batch->sources || !batch->handles)
        return fr_fail_memory(error);
    for (int k = 0; k < count; k++)
        if (!kernels[k]->is_compiled && !add_to_batch(batch, kernels[k]))
            return fr_fail_memory(error);

    FR_TRY(fr_device_compile(device, batch->sources, batch->count, batch->handles, error));
    for (int k = 0; k < batch->count; k++) {
        if (batch->kernels[k]->is_compiled) /* the CPU suspended the call, and another was first */
            fr_device_free_kernel(device, batch->handles[k]);
        else
            accept(batch->kernels[k], batch->handles[k]);
    }
    return FR_OK;
}

static fr_status compile_here(fr_kernel *const *kernels, int count, fr_error *error)
{
    batch batch = {.kernels = calloc((size_t)count, sizeof(fr_kernel *)),
                   .sources = calloc((size_t)count, sizeof(fr_source)),
                   .handles = calloc((size_t)count, sizeof(void *))};
    fr_status status = compile_batch(&batch, kernels, count, error);
    free(batch.kernels);
    free(batch.sources);
    free(batch.handles);
    return status;
}

/* ---- Either way ---- */

static bool has_jobs(const fr_kernel *kernel)
{
    return kernel->device->backend->compiles_concurrently;
}

fr_status fr_kernels_request(fr_kernel *const *kernels, int count, fr_error *error)
{
    for (int k = 0; k < count && has_jobs(kernels[k]); k++)
        FR_TRY(start_job(kernels[k], false, error));
    return FR_OK;
}

bool fr_kernels_are_ready(fr_kernel *const *kernels, int count)
{
    for (int k = 0; k < count; k++) {
        poll_job(kernels[k]);
        if (!kernels[k]->is_compiled)
            return false;
    }
    return true;
}

fr_status fr_kernels_await(fr_kernel *const *kernels, int count, fr_error *error)
{
    while (!fr_kernels_are_ready(kernels, count)) {
        FR_TRY(has_jobs(kernels[0]) ? fr_kernels_request(kernels, count, error)
                                    : compile_here(kernels, count, error));
        for (int k = 0; k < count; k++)
            if (kernels[k]->has_job)
                FR_TRY(await_job(kernels[k], error));
    }
    return FR_OK;
}

bool fr_kernel_is_at_hand(fr_kernel *kernel)
{
    const fr_device *device = kernel->device;
    poll_job(kernel);
    if (kernel->is_compiled || kernel->has_job)
        return kernel->is_compiled;
    return write_source(kernel) && device->backend->is_cached(device->handle, &kernel->source);
}

void fr_kernel_speculate(fr_kernel *kernel)
{
    fr_error ignored; /* it is compiled when it is needed */
    start_job(kernel, true, &ignored);
}

void fr_kernel_stock(fr_kernel *kernel)
{
    if (!fr_kernel_is_at_hand(kernel))
        fr_kernel_speculate(kernel);
}

void fr_kernel_discard_code(fr_kernel *kernel)
{
    poll_job(kernel);
    forget_source(kernel);
    if (kernel->is_compiled)
        fr_device_free_kernel(kernel->device, kernel->handle);
}

/* On failure, or if one is NULL, drops them all. */
static fr_status await_or_drop(fr_kernel **kernels, int count, fr_error *error)
{
    bool has_memory = true;
    for (int k = 0; k < count; k++)
        has_memory &= kernels[k] != NULL;
    fr_status status = has_memory ? fr_kernels_await(kernels, count, error) : fr_fail_memory(error);
    for (int k = 0; k < count && status != FR_OK; k++) {
        if (kernels[k])
            fr_kernel_drop(kernels[k]);
        kernels[k] = NULL;
    }
    return status;
}

fr_status fr_kernels_for(fr_device *device, const fr_ir *const *irs, int count, fr_kernel **kernels,
                         fr_error *error)
{
    for (int k = 0; k < count; k++)
        kernels[k] = fr_kernel_of_ir(device, irs[k]);
    return await_or_drop(kernels, count, error);
}

fr_status fr_kernels_from_source(fr_device *device, const fr_source *sources, int count,
                                 fr_kernel **kernels, fr_error *error)
{
    for (int k = 0; k < count; k++)
        kernels[k] = fr_kernel_of_source(device, &sources[k]);
    return await_or_drop(kernels, count, error);
}
