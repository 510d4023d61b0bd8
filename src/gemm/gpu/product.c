/* Getting a product's kernels compiled, and choosing the tier of each run. Other threads may run
 * the same product while one waits. */
#include "gemm/gpu/product.h"

#include "core/error.h"
#include "core/settings.h"
#include "gemm/gpu/arguments.h"
#include "gemm/gpu/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void drop_all(fr_kernel *const *kernels, int count)
{
    for (int i = 0; i < count; i++)
        if (kernels[i])
            fr_kernel_drop(kernels[i]);
}

void fr_gpu_free(void *prepared)
{
    fr_gpu_product *p = prepared;
    drop_all(p->kernels, p->kernel_count);
    drop_all((fr_kernel *[]){p->epilogue, p->generic.kernel, p->generic.epilogue}, 3);
    free(p);
}

/* ---- Its own kernels ---- */

static fr_status check_arguments(const fr_gpu_product *p, fr_error *error)
{
    const fr_device *device = p->device;
    size_t bytes = (size_t)(2 + p->destination_buffers) * FR_GPU_BUFFER_BYTES +
                   sizeof(fr_gpu_sizes) + (size_t)p->plan.batch_rank * sizeof(fr_gpu_batch_axis) +
                   (size_t)p->epilogue_arguments * sizeof(int64_t);
    if (p->plan.family->uses_tensor_maps)
        bytes += 3 * sizeof(fr_cuda_tensor_map); /* two, and their alignment */
    int64_t most = fr_smaller(device->target.max_argument_bytes, FR_GPU_ARGUMENT_BYTES);
    if (bytes > (size_t)most)
        return fr_fail(error, FR_ERROR_DEVICE,
                       "a matrix product's kernel needs %zu bytes of arguments, but %s takes %d",
                       bytes, device->info.name, (int)most);
    return FR_OK;
}

/* Give the product this plan and its kernels, which may not be compiled yet. On failure it stays as
 * it was. */
static fr_status adopt_plan(fr_gpu_product *p, const fr_gpu_plan *plan, fr_error *error)
{
    const fr_ir *epilogue = p->epilogue ? fr_kernel_ir(p->epilogue) : NULL;
    fr_source sources[FR_GPU_MOST_KERNELS] = {fr_gpu_main_source(plan, epilogue)};
    int count = 1;
    if (p->has_partials)
        sources[count++] = fr_gpu_adding_source(plan, epilogue);
    for (int side = 0; side < 2; side++)
        if (plan->copy_bytes[side] > 0)
            sources[count++] = fr_gpu_repacking_source(plan, side);

    fr_kernel *kernels[FR_GPU_MOST_KERNELS] = {0};
    bool has_memory = true;
    for (int i = 0; i < count; i++)
        has_memory &= (kernels[i] = fr_gpu_kernel_of(p->device, sources[i])) != NULL;
    if (!has_memory) {
        drop_all(kernels, count);
        return fr_fail_memory(error);
    }
    drop_all(p->kernels, p->kernel_count);
    memcpy(p->kernels, kernels, sizeof kernels);
    p->kernel_count = count;
    p->plan = *plan;
    return FR_OK;
}

/* The limit of a kernel that has more threads than that; 0 if all fit. The repacking kernels are
 * only for tensor cores, and CUDA's kernels always fit. */
static int exceeded_limit(const fr_gpu_product *p)
{
    const int threads[] = {p->plan.footprint.threads, fr_gpu_adding_threads(&p->plan)};
    for (int i = 0; i < 1 + p->has_partials; i++)
        if (threads[i] > fr_kernel_group_limit(p->kernels[i]))
            return fr_kernel_group_limit(p->kernels[i]);
    return 0;
}

/* With its kernels compiled, make the product ready, or else give it smaller ones. */
static fr_status set_up(fr_gpu_product *p, fr_error *error)
{
    const fr_device *device = p->device;
    int limit = exceeded_limit(p);
    if (limit) {
        fr_gpu_plan narrowed = p->plan;
        FR_TRY(fr_gpu_narrow_plan(&narrowed, limit, error));
        return adopt_plan(p, &narrowed, error);
    }
    for (int i = 0; i < p->kernel_count && p->plan.card.architecture >= FR_HOPPER; i++)
        device->cuda->start_early(fr_kernel_handle(p->kernels[i]));
    if (p->plan.family->uses_tensor_cores)
        FR_TRY(device->cuda->give_shared_memory(device->handle, fr_kernel_handle(p->kernels[0]),
                                                p->plan.footprint.local_bytes, error));
    p->is_ready = true;
    return FR_OK;
}

static fr_status await_kernels(const fr_gpu_product *p, fr_error *error)
{
    fr_kernel *held[FR_GPU_MOST_KERNELS];
    int count = p->kernel_count;
    for (int i = 0; i < count; i++)
        held[i] = fr_kernel_hold(p->kernels[i]);
    fr_status status = fr_kernels_await(held, count, error);
    drop_all(held, count);
    return status;
}

static fr_status make_ready(fr_gpu_product *p, fr_error *error)
{
    while (!p->is_ready)
        FR_TRY(fr_kernels_are_ready(p->kernels, p->kernel_count) ? set_up(p, error)
                                                                 : await_kernels(p, error));
    return FR_OK;
}

/* ---- Tiers ---- */

static fr_status choose_tier(const fr_gpu_product *p, fr_tier *tier, fr_error *error)
{
    bool has_choice = p->generic.kernel && !p->needs_own && fr_has_generic_tier(p->device);
    return fr_choose_tier(p->kernels, p->kernel_count, has_choice ? p->generic.seconds : INFINITY,
                          tier, error);
}

static fr_status start(fr_gpu_product *p, const fr_gpu_plan *plan, const fr_ir *epilogue,
                       fr_error *error)
{
    FR_TRY(check_arguments(p, error));
    if (epilogue && !(p->epilogue = fr_kernel_of_ir(p->device, epilogue)))
        return fr_fail_memory(error);
    FR_TRY(adopt_plan(p, plan, error));
    if (fr_has_generic_tier(p->device))
        FR_TRY(fr_make_generic_product(p->device, plan, epilogue, &p->generic, error));
    FR_TRY(choose_tier(p, &p->first_tier, error));
    return p->first_tier == FR_TIER_GENERIC ? fr_request_generic_product(&p->generic, error)
                                            : FR_OK;
}

fr_status fr_gpu_prepare(fr_device *device, const fr_gpu_plan *plan, const fr_ir *epilogue,
                         void **prepared, size_t *workspace_bytes, fr_error *error)
{
    fr_gpu_product *p = malloc(sizeof *p);
    if (!p)
        return fr_fail_memory(error);
    *p = (fr_gpu_product){.device = device,
                          .plan = *plan,
                          .has_partials = fr_gpu_has_partials(plan, epilogue),
                          .destination_buffers = 1};
    if (epilogue) {
        p->has_epilogue = true;
        p->destination_buffers = epilogue->buffer_count - 1 + epilogue->threads.arguments_in_memory;
        p->epilogue_arguments =
            epilogue->threads.arguments_in_memory ? 0 : epilogue->argument_count;
    }
    fr_status status = start(p, plan, epilogue, error);
    if (status != FR_OK) {
        fr_gpu_free(p);
        return status;
    }
    *prepared = p;
    *workspace_bytes = plan->copy_bytes[0] + plan->copy_bytes[1] +
                       (p->has_partials ? fr_gpu_partial_bytes(plan) : 0);
    return FR_OK;
}

fr_status fr_gpu_await(void *prepared, bool needs_own, fr_error *error)
{
    fr_gpu_product *p = prepared;
    p->needs_own = needs_own;
    if (needs_own || p->first_tier == FR_TIER_COMPILED)
        return make_ready(p, error);
    return fr_await_generic_product(&p->generic, error);
}

fr_status fr_gpu_run(const void *prepared, fr_queue *queue, fr_buffer a, fr_buffer b,
                     fr_buffer workspace, const fr_launch *rest, fr_error *error)
{
    fr_gpu_product *p = (fr_gpu_product *)prepared;
    fr_tier tier = FR_TIER_COMPILED;
    if (!p->is_ready || fr_setting.generic == FR_GENERIC_ALWAYS)
        FR_TRY(choose_tier(p, &tier, error));
    if (tier == FR_TIER_GENERIC) {
        fr_error cause;
        cause.status =
            fr_run_generic_product(&p->generic, &p->plan, queue, a, b, workspace, rest, &cause);
        if (cause.status != FR_ERROR_MEMORY)
            return fr_end_generic_run(p->kernels[0], p->generic.seconds, &cause, error);
    }
    FR_TRY(make_ready(p, error));
    return fr_gpu_launch_own(p, queue, a, b, workspace, rest, error);
}
