#include "gemm/gpu/generic.h"

#include "core/error.h"
#include "device/allocator.h"
#include "gemm/gpu/arguments.h"
#include "gemm/gpu/source.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SUMS = 1 << 28, /* so that an epilogue's narrow indices reach them */
    EPILOGUE_GROUP_SIZE = 128
};

/* In seconds: a multiprocessor's time for each multiply-add, and a thread's for each step along K.
 */
static const double MULTIPROCESSOR_PACE = 50e-12, THREAD_PACE = 30e-9;

/* Hopper's wgmma adds as its mma.sync does, but its operands are rounded to TF32 in another way. */
static bool has_generic_kernel(const fr_gpu_plan *plan)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    bool rounds_otherwise = plan->candidate.accumulate_bits == 16 ||
                            (plan->family->uses_tensor_maps && plan->allows_tf32);
    return !rounds_otherwise && plan->batch_rank <= FR_GENERIC_PRODUCT_BATCH_RANK &&
           plan->card.most_threads >= FR_GENERIC_PRODUCT_THREADS &&
           sizes->splits * sizes->batches * sizes->m * sizes->n <= MOST_SUMS;
}

/* The sizes with which the generic kernel reads the operands where they lie. */
static fr_gpu_sizes sizes_of(const fr_gpu_plan *plan)
{
    fr_gpu_sizes sizes = plan->sizes;
    sizes.a = plan->given[0].strides;
    sizes.b = plan->given[1].strides;
    sizes.row_tiles = fr_divide_up(sizes.m, FR_GENERIC_PRODUCT_ROWS);
    sizes.column_tiles = fr_divide_up(sizes.n, FR_GENERIC_PRODUCT_COLUMNS);
    sizes.tiles = sizes.batches * sizes.row_tiles * sizes.column_tiles * sizes.splits;
    return sizes;
}

static fr_kernel *kernel_of_epilogue(fr_device *device, const fr_ir *epilogue, fr_arena *arena)
{
    FR_RETURN_IF_EXHAUSTED(arena, NULL);
    int group_size = (int)fr_smaller(EPILOGUE_GROUP_SIZE, device->target.max_group_size);
    fr_ir ir = fr_epilogue_as_kernel(epilogue, group_size, arena);
    return fr_kernel_of_ir(device, &ir);
}

fr_status fr_make_generic_product(fr_device *device, const fr_gpu_plan *plan, const fr_ir *epilogue,
                                  fr_generic_product *generic, fr_error *error)
{
    if (!has_generic_kernel(plan) || (epilogue && epilogue->threads.arguments_in_memory))
        return FR_OK;
    fr_gpu_sizes sizes = sizes_of(plan);
    double sums = (double)sizes.tiles * FR_GENERIC_PRODUCT_ROWS * FR_GENERIC_PRODUCT_COLUMNS;
    generic->seconds = (double)sizes.split_depth *
                       fmax(sums * fr_seconds_on(device, MULTIPROCESSOR_PACE), THREAD_PACE);
    generic->has_partials = fr_gpu_has_partials(plan, epilogue);
    if (!(generic->kernel = fr_gpu_kernel_of(device, fr_gpu_generic_source(plan))))
        return fr_fail_memory(error);
    if (!epilogue)
        return FR_OK;
    generic->epilogue_tasks = sizes.batches * sizes.m * fr_divide_up(sizes.n, FR_EPILOGUE_LANES);
    generic->epilogue_work = sizes.batches * sizes.m * sizes.n * epilogue->count;
    fr_arena arena = {0};
    generic->epilogue = kernel_of_epilogue(device, epilogue, &arena);
    fr_arena_free(&arena);
    return generic->epilogue ? FR_OK : fr_fail_memory(error);
}

fr_status fr_request_generic_product(fr_generic_product *generic, fr_error *error)
{
    FR_TRY(fr_kernels_request(&generic->kernel, 1, error));
    if (!generic->epilogue)
        return FR_OK;
    return fr_choose_fused_tier(generic->epilogue, generic->epilogue_tasks, generic->epilogue_work,
                                &generic->epilogue_tier, error);
}

fr_status fr_await_generic_product(const fr_generic_product *generic, fr_error *error)
{
    fr_kernel *kernels[] = {generic->kernel, generic->epilogue};
    return fr_kernels_await(kernels, generic->epilogue_tier == FR_TIER_COMPILED ? 2 : 1, error);
}

void fr_stock_products(fr_device *device)
{
    static const fr_dtype dtypes[] = {FR_FLOAT64, FR_FLOAT32, FR_COMPLEX128, FR_COMPLEX64,
                                      FR_INT64};
    static const fr_gpu_family *const families[] = {&fr_mma_family, &fr_portable_family};
    fr_gpu_plan plan = {.card = fr_gpu_card_of((fr_gemm_target){device->target.dialect, device})};
    for (int k = 0; k < FR_COUNT_OF(dtypes) * FR_COUNT_OF(families); k++) {
        plan.input = dtypes[k / FR_COUNT_OF(families)];
        plan.family = families[k % FR_COUNT_OF(families)];
        fr_error refusal;
        fr_kernel *kernel = plan.family->check(&plan, &refusal) == FR_OK
                                ? fr_gpu_kernel_of(device, fr_gpu_generic_source(&plan))
                                : NULL;
        if (kernel) {
            fr_kernel_stock(kernel);
            fr_kernel_drop(kernel);
        }
    }
}

/* ---- Launches ---- */

/* One launch. For a task that adds up splits, the first buffer holds the partial sums. */
static fr_status launch(const fr_kernel *kernel, const fr_gpu_plan *plan, fr_queue *queue,
                        const fr_buffer buffers[3], fr_gpu_generic_task task, fr_error *error)
{
    const fr_gpu_operand *given = plan->given;
    fr_gpu_sizes sizes = sizes_of(plan);
    task.step_depth = plan->candidate.depth;
    task.a_is_conjugated = given[0].is_conjugated;
    task.b_is_conjugated = given[1].is_conjugated;
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, buffers, 3);
    fr_gpu_add_tiling(&list, sizes);
    for (int i = 0; i < FR_GENERIC_PRODUCT_BATCH_RANK; i++)
        fr_gpu_add_batch_axis(&list, i < plan->batch_rank ? plan->batch_shape[i] : 1,
                              given[0].batch_strides[i], given[1].batch_strides[i]);
    fr_gpu_add_scalars(&list, &task, sizeof task);
    int64_t groups =
        task.sharers ? fr_divide_up(sizes.batches * sizes.m * sizes.n, FR_GENERIC_PRODUCT_THREADS)
                     : sizes.tiles;
    return fr_gpu_launch(queue, kernel, groups, FR_GENERIC_PRODUCT_THREADS, &list, error);
}

/* Leave the finished sums in `sums`, in rows as `last` says. */
static fr_status multiply(const fr_generic_product *generic, const fr_gpu_plan *plan,
                          fr_queue *queue, const fr_buffer operands[2], fr_buffer partials,
                          fr_buffer sums, fr_gpu_generic_task last, fr_error *error)
{
    if (!generic->has_partials)
        return launch(generic->kernel, plan, queue, (fr_buffer[]){operands[0], operands[1], sums},
                      last, error);
    fr_gpu_generic_task first = {.pitch = fr_round_up(plan->sizes.n, FR_EPILOGUE_LANES)};
    FR_TRY(launch(generic->kernel, plan, queue, (fr_buffer[]){operands[0], operands[1], partials},
                  first, error));
    last.sharers = fr_gpu_sharers(plan);
    return launch(generic->kernel, plan, queue, (fr_buffer[]){partials, partials, sums}, last,
                  error);
}

static fr_status launch_epilogue(const fr_generic_product *generic, const fr_gpu_plan *plan,
                                 fr_queue *queue, fr_buffer sums, const fr_launch *rest,
                                 fr_error *error)
{
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, rest->buffers, rest->buffer_count);
    fr_gpu_add_scalars(&list, rest->words, (size_t)rest->word_count * sizeof(int64_t));
    list.buffers[0] = sums;
    fr_set_epilogue_arguments(list.scalars, &plan->sizes);
    fr_launch own = *rest;
    own.groups = generic->epilogue_tasks;
    own.work = generic->epilogue_work;
    own.buffers = list.buffers;
    own.words = list.scalars;
    return fr_kernel_launch(generic->epilogue, queue, &own, error);
}

fr_status fr_run_generic_product(const fr_generic_product *generic, const fr_gpu_plan *plan,
                                 fr_queue *queue, fr_buffer a, fr_buffer b, fr_buffer workspace,
                                 const fr_launch *rest, fr_error *error)
{
    FR_TRY(fr_kernels_await(&generic->kernel, 1, error));
    /* As for any shortage, the caller then uses the product's own kernels. */
    if (fr_kernel_group_limit(generic->kernel) < FR_GENERIC_PRODUCT_THREADS)
        return fr_fail(error, FR_ERROR_MEMORY, "the generic product does not fit the device");
    const fr_buffer operands[] = {a, b};
    if (!generic->epilogue) {
        fr_gpu_generic_task last = {.pitch = plan->sizes.n, .narrows = plan->output != plan->sum};
        return multiply(generic, plan, queue, operands, workspace, rest->buffers[1], last, error);
    }

    fr_block *block;
    size_t bytes = fr_gpu_partial_bytes(plan) / (size_t)plan->sizes.splits;
    FR_TRY(fr_block_allocate(queue, FR_MEMORY_DEVICE, bytes, &block, error));
    fr_buffer sums = {block->handle, 0};
    fr_gpu_generic_task last = {.pitch = fr_round_up(plan->sizes.n, FR_EPILOGUE_LANES)};
    fr_status status = multiply(generic, plan, queue, operands, workspace, sums, last, error);
    if (status == FR_OK)
        status = launch_epilogue(generic, plan, queue, sums, rest, error);
    fr_block_free(block);
    return status;
}
